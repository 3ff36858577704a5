"""Parts of speech, parses and entities for posts."""
