# The forms that the fields of requests and envelopes must have.

shape <- function(words, fits) list(words = words, fits = fits)

is_text <- function(value) is.character(value) && length(value) == 1L && !is.na(value)
is_object <- function(value) is.list(value) && !is.null(names(value))

is_count <- function(value) {
  is.numeric(value) && length(value) == 1L && !is.na(value) &&
    value >= 0 && value <= MAX_SAFE_INTEGER && value == trunc(value)
}

one_of <- function(words) {
  shape(paste("one of", toString(words)), function(value) is_text(value) && value %in% words)
}

text_like <- function(words, pattern) {
  shape(words, function(value) {
    is_text(value) && grepl(pattern, value, perl = TRUE, useBytes = TRUE)
  })
}

identity_like <- function(words, prefix) text_like(words, paste0("^", prefix, r"([0-9a-f]{64}\z)"))

TEXT <- shape("a string", is_text)
OBJECT <- shape("an object", is_object)
COUNT <- shape("an integer from 0 to 2^53 - 1", is_count)
COUNTS <- shape("a list of integers from 0 to 2^53 - 1", function(value) {
  is.list(value) && is.null(names(value)) && all(vapply(value, is_count, NA))
})
ABSOLUTE_PATH <- shape("an absolute path", function(value) is_text(value) && startsWith(value, "/"))
RELATIVE_PATH <- text_like("a normalized relative path", r"((?s)^(?!(.*/)?\.{0,2}(/|\z))[^\\]*\z)")
WORKER_ID <- identity_like("a worker's identity", "mw1-resolved-worker-")
CONTRACT_ID <- identity_like("a contract's identity", "mw1-problem-contract-")

HELLO <- list(
  protocols = COUNTS, worker_id = WORKER_ID,
  role = one_of(c("dataset_materializer", "implementation", "problem_evaluator"))
)
MATERIALIZE <- list(
  source_dir = ABSOLUTE_PATH, dataset_parameters = OBJECT, dataset_seed = COUNT,
  output_dir = ABSOLUTE_PATH
)
PROBLEM <- list(
  dataset_dir = ABSOLUTE_PATH, problem_contract_id = CONTRACT_ID, problem_parameters = OBJECT
)
PREPARE <- c(PROBLEM, list(implementation_parameters = OBJECT, implementation_seed = COUNT))
CHECK <- c(PROBLEM, list(dataset_manifest = TEXT, implementation_parameters = OBJECT))
RESULT_DIR <- list(result_dir = ABSOLUTE_PATH)
EVALUATE <- c(PROBLEM, RESULT_DIR, list(metrics_path = ABSOLUTE_PATH))

REPRESENTATION <- list(
  shape = COUNTS, data_type = TEXT, sparse_layout = TEXT,
  byte_order = one_of(c("little", "big", "not_applicable"))
)

# What is wrong with an object's fields, to follow the word "has".
mismatch <- function(members, shapes, required = NULL) {
  for (name in names(members)) {
    shape <- shapes[[name]]
    if (is.null(shape)) return(sprintf("the unknown field '%s'", name))
    if (!shape$fits(members[[name]])) {
      return(sprintf("a field '%s' that is not %s", name, shape$words))
    }
  }
  for (name in required) if (is.null(members[[name]])) return(sprintf("no field '%s'", name))
}

require_shape <- function(name, value, shape) {
  if (!shape$fits(value)) {
    refuse(name, " must be ", shape$words, ", not ", deparse(value, nlines = 1L))
  }
}

# A list whose items all have names. `list()` counts as one.
as_object <- function(name, value) {
  if (is.list(value) && !length(value)) return(EMPTY_OBJECT)
  if (!is_object(value) || !all(nzchar(names(value)))) {
    refuse(name, " must be a named list, not ", deparse(value, nlines = 1L))
  }
  value
}
