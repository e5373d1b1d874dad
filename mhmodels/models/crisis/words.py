"""Notes as bags of hashed words and bigrams. With no vocabulary, a model's files hold no text from notes."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.utils import murmurhash3_32

from mhmodels.models.text.negation import CONTRACTED_NEGATION, NEGATIONS

BUCKETS = 1 << 20
_TOKEN = r"\p{L}+(?:['’]\p{L}+)?|[.;:!?\n]"  # noqa: RUF001
_CLAUSE_END = r"^([.;:!?\n]|but|however|although|though)$"
_NEGATES = f"^({'|'.join(NEGATIONS)}|.*{CONTRACTED_NEGATION})$"


def bags_of_words(texts: pl.Series) -> csr_array:
    """Flag each word and bigram in a note. After "no" or "denies", a clause's words hash as negated forms."""
    tokens = (texts.str.to_lowercase() + ".").str.extract_all(_TOKEN)
    note = np.repeat(np.arange(len(texts), dtype=np.int64), tokens.list.len().to_numpy())
    words = tokens.explode()
    vocabulary = words.unique()
    word = words.cast(pl.Enum(vocabulary)).to_physical().to_numpy()

    place = np.arange(len(word), dtype=np.int32)
    ends, negates = (vocabulary.str.contains(pattern).to_numpy()[word] for pattern in (_CLAUSE_END, _NEGATES))
    negated = np.maximum.accumulate(np.where(negates, place, -1)) > np.maximum.accumulate(np.where(ends, place, -1))
    hashes = np.array([murmurhash3_32(each, positive=True) for each in vocabulary], np.uint32)
    single = hashes[word] + negated * np.uint32(0x9E3779B9)
    paired = (single[:-1] * np.uint32(0x85EBCA6B) + single[1:]) >> 12
    inside = ~ends[:-1] & ~ends[1:]

    keys = np.concatenate([(note * BUCKETS + single % BUCKETS)[~ends], (note[1:] * BUCKETS + paired)[inside]])
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    starts = np.searchsorted(keys, np.arange(len(texts) + 1) * BUCKETS).astype(np.int32)
    return csr_array((np.ones(len(keys), np.float32), (keys % BUCKETS).astype(np.int32), starts), (len(texts), BUCKETS))
