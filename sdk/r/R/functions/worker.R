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
    setup <- if (has_setup) theirs(2L)
    names <- list(
      required = as.list(sort(theirs()$required, method = "radix")),
      setup_required = as.list(setup$required),
      named = as.list(theirs()$names), setup_named = as.list(setup$names),
      takes_more = any(theirs()$takes_more, setup$takes_more)
    )
    if (has_setup && !setup$takes_more) names$setup <- as.list(setup$names)
    names
  }
  returns <- function(request) {
    names <- EMPTY_OBJECT
    names$`function` <- returned_names(theirs()$call)
    if (has_setup) names$setup <- returned_names(theirs(2L)$call)
    names
  }

  worker <- switch(role,
    dataset_materializer = materializer(theirs),
    implementation = solver(theirs, has_setup),
    problem_evaluator = evaluator(theirs)
  )
  methods <- c(worker$methods, list(
    arguments = method(list(), arguments), returns = method(list(), returns)
  ))
  checked <- unlisted_checker()
  serve(
    role, c("context", "skip", "arguments", "returns", "exact_numbers", worker$capabilities),
    lapply(methods, function(each) method(each$fields, in_users_terms(checked(each$handle)))),
    on_hello = in_users_terms(checked(load)),
    # Only the host starts this worker, and checking what it wrote would be on the clock.
    parse = read_request
  )
}

# The request, in which each field is replaced by its exact text from the context, if any.
read_request <- function(bytes) {
  request <- from_json(rawToChar(bytes))
  exact <- request[["context"]][["exact"]]
  for (name in names(exact)) {
    values <- with_non_finite(from_json(exact[[name]]))
    if (name == "control") request$context$control <- values else request[[name]] <- values
  }
  request
}

with_non_finite <- function(value) {
  if (!is.list(value)) return(value)
  for (spelling in c("NaN", "Infinity", "-Infinity")) {
    if (identical(value, list(`$type` = "float", value = spelling))) return(as.numeric(spelling))
  }
  value[] <- lapply(value, with_non_finite)
  value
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
