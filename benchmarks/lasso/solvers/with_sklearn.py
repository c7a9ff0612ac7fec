"""scikit-learn's coordinate descent."""

from typing import Any

from sklearn.linear_model import Lasso


def solve(X: Any, y: Any, alpha: float, tol: float) -> dict[str, Any]:
    model = Lasso(alpha, fit_intercept=False, tol=tol, max_iter=1_000_000, copy_X=False)
    return {"coef": model.fit(X, y).coef_}
