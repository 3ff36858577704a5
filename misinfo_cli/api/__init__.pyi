from .crime import count_crimes as count_crimes
from .crime import crime_event as crime_event
from .crime import crime_forecast as crime_forecast
from .crime import crime_links as crime_links
from .crime import crime_models as crime_models
from .crime import stored_searches as stored_searches
from .judging import drivers as drivers
from .judging import estimate as estimate
from .judging import predict as predict
from .judging import prediction_batches as prediction_batches
from .judging import reason_batches as reason_batches
from .judging import reasons as reasons
from .learning import evaluate as evaluate
from .learning import feature_batches as feature_batches
from .learning import features as features
from .learning import sample as sample
from .learning import score as score
from .learning import train as train
from .models import distill as distill
from .models import download_models as download_models
from .models import list_models as list_models
from .models import load_model as load_model
from .models import model_info as model_info
from .posts import Reading as Reading
from .posts import convert_posts as convert_posts
from .posts import filter_batches as filter_batches
from .posts import filter_posts as filter_posts
from .posts import inspect as inspect
from .posts import match as match
from .posts import match_batches as match_batches
from .posts import post_batches as post_batches
from .posts import read_posts as read_posts
from .posts import translate as translate
from .posts import translation_batches as translation_batches
from .posts import word_counts as word_counts
from .reports import write_report as write_report

CONSPIRACY: str
PAN_PROFILE: str
HKFAKE: str
