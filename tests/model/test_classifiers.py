import numpy as np
import pytest
from oracle import blobs
from scipy import sparse
from sklearn import svm

from svmbench import SVC
from svmbench.model.classifiers import load_classifier, portable
from svmbench.solvers.kernels import Kernel


@pytest.mark.parametrize("make", [SVC, svm.SVC])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_linear_model_is_saved_without_its_support_vectors(make, layout, n_classes, tmp_path):
    X, y = blobs(600, n_classes=n_classes, separation=0.5)
    X = layout(X)
    estimator = make(kernel="linear").fit(X, y)
    portable(estimator, X, y, Kernel("linear")).save(tmp_path)
    loaded = load_classifier(tmp_path, np.arange(n_classes), lambda _: False)
    assert loaded.machine.points.shape[0] <= 10 < len(estimator.support_)
    np.testing.assert_allclose(loaded.scores(X), estimator.decision_function(X), atol=1e-9)
