"""celer's coordinate descent on growing working sets."""

from typing import Any

from celer import Lasso


def solve(X: Any, y: Any, alpha: float, tol: float) -> dict[str, Any]:
    return {"coef": Lasso(alpha, fit_intercept=False, tol=tol).fit(X, y).coef_}
