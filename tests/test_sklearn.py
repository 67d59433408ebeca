"""The contracts of scikit-learn, with those of its own checks that take no numbers."""

import pickle

import numpy as np
import pandas
import polars
import pytest
import sklearn
import toy
import toys
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks, estimator_html_repr, get_tags
from sklearn.utils.validation import check_is_fitted

from fewform import FieldExtractor, InputError, Segmenter, Tagger, load

KINDS = ["tagger", "fields", "segmenter", "bilingual", "parser"]
CHECKS = [
    "estimator_cloneable",
    "estimator_repr",
    "estimator_tags_renamed",
    "valid_tag_types",
    "no_attributes_set_in_init",
    "do_not_raise_errors_in_init_or_set_params",
    "parameters_default_constructible",
    "get_params_invariance",
    "set_params",
    "mixin_order",
    "estimators_unfitted",
]
RECORD = "Mr Bo Daki ; 12 Gale Street ; rent $ 500 ;"
ADS = pandas.DataFrame({"text": [" ".join(words) for words, _ in toys.records(120)]})
ADS.index += 100
ADS.loc[105, "text"] = None
IS_DOCTOR = ADS["text"].fillna("").str.contains("Dr")


@pytest.fixture
def extractor(models):
    return load(models("fields"))


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("kind", KINDS)
def test_its_own_checks(kind, check, models):
    model = type(load(models(kind)))()
    getattr(estimator_checks, f"check_{check}")(type(model).__name__, model)


@pytest.mark.parametrize("kind", KINDS)
def test_a_clone_has_the_settings_and_is_not_fitted(kind, models):
    model = load(models(kind)).set_params(seed=3)
    check_is_fitted(model)
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "model_")
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(model))
    assert bool(get_tags(model).transformer_tags) == (kind == "fields")
    assert type(model).__name__ in estimator_html_repr(make_pipeline(model))


def test_grid_search_takes_labels_as_y():
    words, labels = map(list, zip(*toy.labelled(300), strict=True))
    search = GridSearchCV(Tagger(), {"method": ["spread", "hmm"]}, cv=2, error_score="raise")
    assert search.fit(words, labels).best_score_ > 0.9
    words, morphs = map(list, zip(*toys.analyses(80).items(), strict=True))
    search = GridSearchCV(Segmenter(), {"seed": [0, 1]}, cv=2, error_score="raise")
    assert search.fit(words, morphs).best_score_ > 0.8


def test_a_pipeline_takes_series_and_settings_from_arrays():
    words, labels = map(pandas.Series, zip(*toys.records(60), strict=True))
    grid = {"fieldextractor__seed": np.arange(1), "fieldextractor__boundary": np.array([True])}
    search = GridSearchCV(make_pipeline(FieldExtractor()), grid, cv=2, error_score="raise")
    assert search.fit(words, labels).best_score_ > 0.9


def test_a_pandas_column_becomes_a_table():
    column = pandas.Series([" ".join(words) for words, _ in toys.records(300)])
    extractor = FieldExtractor().fit(column, prototypes=toys.FIELDS)
    table = extractor.transform(pandas.Series([RECORD, None], ["a", "b"]))
    assert (list(table.index), list(table.columns)) == (["a", "b"], list(toys.FIELDS))
    assert table.loc["a", "STREET"].startswith("12 Gale Street")
    assert table.loc["b"].isna().all()


@pytest.mark.parametrize(
    "column",
    [
        [RECORD, None],
        (RECORD, pandas.NA),
        np.array([RECORD, ""]),
        np.array([[RECORD], [np.nan]], object),
        pandas.DataFrame({"text": [RECORD, None]}),
        pandas.Series([RECORD, None], dtype="category"),
        polars.Series([RECORD, None]),
        polars.DataFrame({"text": [RECORD, None]}),
    ],
    ids=lambda column: type(column).__name__,
)
def test_every_kind_of_column_gives_the_same_table(column, extractor):
    assert extractor.transform(column).equals(extractor.transform([RECORD, ""]))


def test_a_table_of_several_columns_is_refused(extractor):
    for library in pandas, polars:
        with pytest.raises(InputError, match="expected one column"):
            extractor.transform(library.DataFrame({"a": [RECORD], "b": [RECORD]}))


def test_fit_transform_is_fit_and_then_transform_whatever_came_before(extractor):
    """scikit-learn checks these with numbers alone."""
    table = FieldExtractor().fit_transform(iter(ADS["text"].fillna("")), prototypes=toys.FIELDS)
    settings, table.index = extractor.get_params(), ADS.index
    assert extractor.fit(ADS[["text"]], IS_DOCTOR, prototypes=toys.FIELDS) is extractor
    assert extractor.get_params() == settings
    for rows in slice(None), slice(None, None, -1), slice(3, 4), slice(0):
        assert extractor.transform(ADS["text"].iloc[rows]).equals(table.iloc[rows])
    assert pickle.loads(pickle.dumps(extractor)).transform(ADS).equals(table)
    names = extractor.get_feature_names_out(["text"])
    assert (names.dtype, list(names)) == (object, list(table.columns))
    estimator_checks.check_transformers_unfitted("FieldExtractor", FieldExtractor())
    with pytest.raises(NotFittedError):
        FieldExtractor().get_feature_names_out()


def test_a_later_steps_target_is_passed_over_and_a_wrong_y_is_not():
    texts, one_hot = list(ADS["text"]), pandas.get_dummies(IS_DOCTOR)
    for y in IS_DOCTOR.map(str), one_hot, one_hot.to_numpy():
        assert FieldExtractor().fit(texts, y, prototypes=toys.FIELDS).labels_ == list(toys.FIELDS)
    for y in ["NAME"], [["NAME"]] * len(texts):
        with pytest.raises(InputError, match="y needs"):
            FieldExtractor().fit(texts, y)


@pytest.mark.parametrize("columns", ["text", ["text"]])
@pytest.mark.parametrize("container", ["default", "pandas", "polars"])
def test_a_column_transformer_takes_a_frozen_extractor(columns, container, extractor):
    expected = extractor.transform(ADS["text"])
    table = ColumnTransformer([("ad", FrozenEstimator(extractor), columns)])
    found = table.set_output(transform=container).fit_transform(ADS, IS_DOCTOR)
    kinds = {"default": np.ndarray, "pandas": pandas.DataFrame, "polars": polars.DataFrame}
    assert isinstance(found, kinds[container])
    assert list(table.get_feature_names_out()) == [f"ad__{name}" for name in toys.FIELDS]
    cells = pandas.DataFrame(np.asarray(found), ADS.index, expected.columns)
    assert cells.astype(expected.dtypes).equals(expected)


def test_a_clone_keeps_its_container_and_follows_the_global_one(extractor):
    with sklearn.config_context(transform_output="polars"):
        assert extractor.transform([RECORD]).columns == list(toys.FIELDS)
        assert isinstance(extractor.set_output(transform="pandas").transform([]), pandas.DataFrame)
    twin = clone(extractor.set_output(transform="polars").set_output())
    assert isinstance(twin.fit_transform(ADS, prototypes=toys.FIELDS), polars.DataFrame)
    with pytest.raises(InputError, match="one of default, pandas, polars"):
        extractor.set_output(transform="excel")


def test_evidence_reaches_an_extractor_inside_a_classifier():
    def classifier(first):
        return make_pipeline(first, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())

    plain = classifier(FieldExtractor())
    plain.fit(ADS["text"], IS_DOCTOR, fieldextractor__prototypes=toys.FIELDS)
    assert plain[0].labels_ == list(toys.FIELDS)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = classifier(ColumnTransformer([("ad", FieldExtractor(), "text")]))
        routed.fit(ADS, IS_DOCTOR, prototypes=toys.FIELDS)
        assert (routed.predict_proba(ADS) == plain.predict_proba(ADS["text"])).all()
        evidence = {"prototypes": toys.FIELDS}
        scores = cross_val_score(routed, ADS, IS_DOCTOR, cv=2, params=evidence, error_score="raise")
        assert scores.min() > 0.5


def test_two_extractors_each_get_their_own_list():
    lists = {"people": {"NAME": toys.FIELDS["NAME"]}, "places": {"STREET": toys.FIELDS["STREET"]}}
    both = make_union(*(FieldExtractor().set_fit_request(prototypes=name) for name in lists))
    with sklearn.config_context(enable_metadata_routing=True):
        table = clone(both).set_output(transform="pandas").fit_transform(ADS["text"], **lists)
    assert [name.partition("__")[2] for name in table.columns] == ["NAME", "STREET"]
    with pytest.raises(InputError, match="no keyword 'weights'"):
        FieldExtractor().set_fit_request(weights=True)
