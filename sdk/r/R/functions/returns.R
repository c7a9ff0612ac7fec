# The names of the fields that a function gives, read from its code so that it need not run.

# NULL unless its one way out is a last call of `list` with every name spelt out.
returned_names <- function(call) {
  is_call_of <- function(code, name) is.call(code) && identical(code[[1]], as.name(name))
  last <- body(call)
  returns <- sum(all.names(last) == "return")
  while (is_call_of(last, "{") && length(last) > 1L) last <- last[[length(last)]]
  if (is_call_of(last, "return") && length(last) == 2L) {
    last <- last[[2]]
    returns <- returns - 1L
  }
  keys <- if (is_call_of(last, "list")) names(last)[-1]
  if (!returns && length(keys) && all(nzchar(keys))) as.list(keys)
}
