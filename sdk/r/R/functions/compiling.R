# Does beforehand what R would put off until a function's first calls, which are on the clock.

make_ready <- function(theirs) {
  if (theirs$is_compiled) return()
  seen <- character()

  # Compiles it and the global functions that it names, and loads what they name in packages.
  compiled <- function(closure) {
    words <- all.names(as.call(c(quote(list), formals(closure), body(closure))))
    for (place in which(words %in% c("::", ":::"))) {
      if (requireNamespace(words[place + 1L], quietly = TRUE)) {
        get0(words[place + 2L], asNamespace(words[place + 1L]))
      }
    }
    unseen <- setdiff(words[nzchar(words)], seen)
    seen <<- c(seen, unseen)
    for (word in unseen) {
      value <- get0(word, globalenv())
      is_global <- exists(word, globalenv(), inherits = FALSE)
      if (is_global && is_uncompiled(value) && !bindingIsLocked(word, globalenv())) {
        assign(word, compiled(value), globalenv())
      }
    }
    compiler::cmpfun(closure, list(suppressAll = TRUE))
  }

  if (is_uncompiled(theirs$call)) theirs$call <- compiled(theirs$call)
  theirs$is_compiled <- TRUE
  # The compiler leaves much garbage.
  gc(verbose = FALSE)
}

# A package's functions are compiled as it is installed. Compiling would strip a class.
is_uncompiled <- function(value) {
  typeof(value) == "closure" && !is.object(value) && !isNamespace(topenv(environment(value)))
}
