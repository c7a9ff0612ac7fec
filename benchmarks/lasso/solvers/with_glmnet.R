# glmnet's coordinate descent, for one penalty rather than the whole path that it is tuned for.

library(glmnet)

fit <- function(X, y, alpha, tol) {
  model <- glmnet(X, y, lambda = alpha, intercept = FALSE, standardize = FALSE, thresh = tol)
  list(coef = as.numeric(model$beta))
}
