"""What columns are called. Case, spaces and `_` do not matter.

The tuples are whole names, the best first, and settle a role. The sets are words within a name,
which only hint at one: the column's content has to agree.
"""

ColumnTitles = tuple[str, ...]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POST_ID: ColumnTitles = ("tweet_id", "post_id", "status_id", "message_id", "id_str", "id")
#: In a table of comments or notes, `post_id` is the post that they are about.
REPLY_ID = ("comment_id", "note_id", "reply_id")
POST_ID += REPLY_ID
USER_ID = ("user_id", "user.id_str", "author_id", "account_id", "from_user_id")
HANDLE: ColumnTitles = ("handle", "screen_name", "user_screen_name", "user.username", "username")
HANDLE += ("author.username", "author_handle", "user_handle", "twitter_handle", "user.screen_name")
USER = ("user", *USER_ID, "author", "account", *HANDLE, "from_user", "author_name")
TEXT: ColumnTitles = ("full_text", "tweet_text", "text", "tweet", "raw_content", "content", "body")
TEXT += ("message", "post_text", "post", "tweet_content", "comment", "texto", "selftext")
TEXT += ("snippet.text_original", "text_original")
CLAIM = ("claim", "claims", "claim_reviewed", "vclaim", "claim_text", "statement", "text")
TIME: ColumnTitles = (
    "tweet_time",
    "timestamp_utc",
    "created_at",
    "created_utc",
    "datetime",
    "timestamp",
)
TIME += ("publish_date", "published", "date", "time", "created")
LANG = ("lang", "tweet_language", "language", "tweet_lang")
REPOST = ("is_repost", "is_retweet", "repost", "retweet")
#: Columns that hold something only for a repost.
REPOSTED: ColumnTitles = ("referenced_tweets.retweeted.id", "retweeted_id", "retweeted_status.id")
REPOSTED += ("retweeted_status.id_str", "retweeted_status_id", "retweeted_tweet", "fwd_from")
REPOSTED += ("retweeted_tweet.id", "retweeted_tweet_id", "forwarded_from", "repost_of")
REPOSTED += ("retweeted_status",)
#: Columns that say `retweet` for one.
POST_TYPE = ("tweet_type", "post_type", "type", "engagement_type")
HASHTAGS = ("hashtags", "entities.hashtags", "hashtag_names")
LABEL = ("label", "class", "target", "truth", "verdict", "labels", "is_fake")
#: The column of labels that overrule the coders'.
FINAL_LABEL = ("final_label", "adjudicated_label", "consensus_label")
CODER: ColumnTitles = (
    "coder",
    "coder_id",
    "coder_name",
    "annotator",
    "annotator_id",
    "annotator_name",
    "rater",
)
CODER += ("rater_id", "labeller", "labeler", "worker_id", "worker", "completed_by", "coded_by")

CODER_WORDS = _words("coder annotator annotation rater labeller labeler judge")
TEXT_WORDS = _words(
    "text txt content contents body message msg caption statement claim sentence tweet post "
    "comment review article transcript texto texte testo tekst inhalt contenido conteudo mensaje "
    "текст 内容 正文 微博正文 微博内容 评论内容"
)
SUMMARY_WORDS = _words("description desc summary abstract")
TITLE_WORDS = _words("title headline titulo título titre titel titolo заголовок 标题")
AUTHOR_WORDS = _words(
    "user username userid uid author account owner channel page sender poster creator speaker "
    "originator writer commenter member "
    "uploader profile participant screen screenname handle nickname nick from by actor "
    "usuario autor auteur autore utente utilisateur nutzer benutzer автор 用户 用户名 用户昵称 作者"
)
#: What may follow one of those, as a key to the account or as its name.
KEY_WORDS = _words("id str did pk key uid userid hash")
NAME_WORDS = _words("name title posted")
TIME_WORDS = _words(
    "created create creation published publish publication posted sent date time timestamp "
    "datetime ts utc taken fecha datum zeit дата 时间 发布时间 日期"
)
ID_WORDS = _words("id uri guid uuid pk shortcode mid cid")
#: What a post may be called in the name of its own id.
POST_WORDS = _words("tweet post status message msg item comment note review article doc data video")
#: A name with one of these is about another post, or about how this one was collected.
OTHER_WORDS = _words(
    "reply replied replies quoted quote retweet retweeted rt repost parent root mention mentions "
    "mentioned tagged to conversation thread music sponsor pinned fwd forward forwarded place "
    "collected harvested retrieved retrieval scraped crawled fetched indexed inserted updated "
    "update edited edit modified expires join joined birth bio biography signature location error "
    "keywords keyphrases annotator annotation coder rater labeller labeler tags hashtags url urls "
    "link count zone timezone query search"
)
#: A name with one of these is of a grouping, though its values repeat as authors do.
GROUPING_WORDS = _words(
    "category topic subject subreddit source domain site event lang language type label class "
    "rating verdict country state city region party group split file filename tag keyword sheet "
    "entity"
)
