"""Turn any input into the post table. Commands take their posts from `stream.PostStream`."""
