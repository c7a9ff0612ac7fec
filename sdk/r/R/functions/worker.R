# Serves a function in its role.

CONTEXT <- list(context = OBJECT)
BUILT_IN <- "the built-in names"

serve_function <- function(role, references) {
  # Their files keep their line numbers, also those that they `source`.
  options(keep.source = TRUE)
  attach(list(skip = skip, invalid = invalid), name = "metewand", warn.conflicts = FALSE)
  functions <- skipped <- NULL
  load <- function(request) {
    # A file may call `skip` as it is loaded, for want of a package say.
    note <- function(why) skipped <<- why
    tryCatch(functions <<- load_functions(references), metewand_skip = note)
  }
  theirs <- function(position = 1L) if (is.null(skipped)) functions[[position]] else stop(skipped)
  has_setup <- length(references) > 1L
  arguments <- function(request) {
    names <- list(required = as.list(sort(theirs()$required, method = "radix")))
    if (has_setup && !theirs(2L)$takes_more) names$setup <- as.list(theirs(2L)$names)
    names
  }

  worker <- switch(role,
    dataset_materializer = materializer(theirs),
    implementation = solver(theirs, has_setup),
    problem_evaluator = evaluator(theirs)
  )
  methods <- c(worker$methods, list(arguments = method(list(), arguments)))
  serve(
    role, c("context", "skip", "arguments", worker$capabilities),
    lapply(methods, function(each) method(each$fields, in_users_terms(each$handle))),
    on_hello = in_users_terms(load),
    # Only the host starts this worker, and checking what it wrote would be on the clock.
    parse = function(bytes) from_json(rawToChar(bytes))
  )
}

# Gives a function from a request to its dataset. The host never gives two the same folder.
dataset_opener <- function(keep) {
  fields <- NULL
  function(request) {
    if (!identical(fields$directory, request$dataset_dir)) {
      opened <- open_fields(request$dataset_dir, request$context[["dataset_manifest"]], keep)
      fields <<- c(opened, kind = "the dataset's fields")
    }
    fields
  }
}
