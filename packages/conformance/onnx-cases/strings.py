import numpy as np
from record import Family

cases = Family(__file__)
op = cases.op
text = lambda *strings: np.array(strings, object)

op("StringConcat/broadcast", [text(["a"], ["é"]), text("", "b")])
lines = text(" a  b c ", "", "a,b,,c", " ")
for name, attributes in [("spaces", {}), ("spaces-once", {"maxsplit": 1}), ("commas", {"delimiter": ","}), ("commas-twice", {"delimiter": ",", "maxsplit": 2})]:
    op(f"StringSplit/{name}", [lines], outputs=2, attributes=attributes)
for name, attributes in [("lower", {"case_change_action": "LOWER"}), ("any-case", {"stopwords": ["THE"], "case_change_action": "UPPER"}), ("own-case", {"stopwords": ["the"], "is_case_sensitive": 1})]:
    op(f"StringNormalizer/{name}", [[text("The", "Straße", "the", "ÉΣ"), text("the")]], attributes={"locale": "C.UTF-8", **attributes})

for name, pattern in [("choice", r"(a|ab)(c|bc)*d?"), ("counts", r"[^\s\d]{2,3}\.?"), ("places", r"^.*\bc$"), ("nested", r"(a*)*b")]:
    op(f"RegexFullMatch/{name}", [text("abc", "abcbcd", "a c", "😀é.", "a\nc", "", "a" * 60, "aab")], attributes={"pattern": pattern})
for name, pattern in [("flags", "(?i)a"), ("unclosed", "(a"), ("huge", "((a{999}){999}){999}"), ("back-reference", r"(a)\1")]:
    op(f"RegexFullMatch/{name}", [text("a")], attributes={"pattern": pattern}, why="the pattern cannot be read")

for name, attributes in [("words", {"tokenexp": "[a-z]|[a-z]+s", "mark": 1}), ("separators", {"separators": [" +", "[,.]"], "mincharnum": 2}), ("characters", {"tokenexp": "."})]:
    attributes = {"mark": 0, "mincharnum": 1, "pad_value": "#", **attributes}
    op(f"com.microsoft.Tokenizer/{name}", [[text("cats, a  dog.é😀", "is"), text("")]], attributes=attributes, opset={"": 21, "com.microsoft": 1})

grams = {"ngram_counts": [0, 2], "ngram_indexes": [3, 0, 1, 2], "max_gram_length": 2, "max_skip_count": 1, "weights": [0.5, 2.0, 3.0, 4.0]}
for mode in ["TF", "IDF", "TFIDF"]:
    attributes = {**grams, "mode": mode, "min_gram_length": 1, "pool_strings": list("ababba")}
    op(f"TfIdfVectorizer/{mode}", [[text(list("aabxb"), list("bxaba")), text(list("ab"))]], attributes=attributes)
attributes = {**grams, "mode": "TF", "min_gram_length": 2, "pool_int64s": [1, 2, 1, 2, 2, 1]}
op("TfIdfVectorizer/pairs", [np.int32([1, 1, 2, 9, 1])], attributes=attributes)
op("TfIdfVectorizer/misfit", [np.int32([1])], attributes={**attributes, "ngram_counts": [0, 3]}, why="half a pair is left")

cases.write()
