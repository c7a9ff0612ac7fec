# A function that judges a result. The host compares its metrics with the problem's target.

evaluator <- function(theirs) {
  dataset <- dataset_opener(keep = TRUE)

  evaluate <- function(request) {
    context <- request$context
    parameters <- as_parameters(request$problem_parameters)
    result <- open_fields(request$result_dir, context[["result_manifest"]])
    sources <- list(
      dataset(request),
      c(result, kind = "the result's fields"),
      source_of("the problem's parameters", parameters),
      source_of(BUILT_IN, list(
        seed = context[["seed"]], seed_index = context[["seed_index"]],
        dataset_dir = request$dataset_dir, result_dir = request$result_dir,
        semantics = as_parameters(request$problem_semantics)
      ))
    )
    returned <- tryCatch(bind(theirs(), parameters, sources)(), metewand_invalid = identity)
    if (inherits(returned, "metewand_invalid")) {
      write_metrics(request$metrics_path, list())
      return(list(verdict = "invalid", reason = substr(describe(returned), 1L, 10000L)))
    }
    wide <- new.env()
    metrics <- metric_text(returned_fields(theirs(), returned), "", wide)
    write_text(request$metrics_path, paste0('{"data":', metrics, ',"schema_version":1}'))
    if (!length(wide)) return('{"id":%s,"ok":true,"verdict":"not_required"}')
    list(verdict = "not_required", wide_metrics = as.list(wide))
  }

  fields <- c(EVALUATE, CONTEXT, list(problem_semantics = OBJECT))
  list(
    capabilities = c("problem_semantics", "reasons", "wide_metrics"),
    methods = list(evaluate = method(fields, evaluate))
  )
}

# The value within the protocol's JSON. A number beyond it leaves the nearest that fits, and is
# spelt out in `wide` under its JSON pointer.
metric_text <- function(value, pointer, wide) {
  value <- plain(value)
  if (is.null(value)) return("null")
  if (is_plain_vector(value) && !is.complex(value) && !is.raw(value)) {
    # R has no scalars to reduce to, so that `crossprod(x)` is a matrix of one element.
    if (length(value) == 1L && !inherits(value, "AsIs")) return(metric_scalar(value, pointer, wide))
    value <- if (length(dim(value)) > 1L) lapply(asplit(value, 1L), I) else as.list(unclass(value))
  }
  keys <- names(value)
  if (typeof(value) != "list" || !(is.null(keys) || are_distinct_names(keys))) {
    mistake(
      "the metric `", substring(pointer, 2L), "` is ", describe_value(value),
      "; give a number, text, or a list with distinct names or none"
    )
  }
  steps <- if (is.null(keys)) {
    seq_along(value) - 1L
  } else {
    gsub("/", "~1", gsub("~", "~0", keys, fixed = TRUE), fixed = TRUE)
  }
  item_text <- function(place) metric_text(value[[place]], paste0(pointer, "/", steps[place]), wide)
  items <- vapply(seq_along(value), item_text, "")
  if (is.null(keys)) json_array(items) else json_object(keys, items)
}

metric_scalar <- function(value, pointer, wide) {
  if (is.na(value)) {
    wide[[pointer]] <- spelling(NaN)
    return("0")
  }
  if (!is.numeric(value)) return(canonical_atoms(as.vector(value)))
  if (abs(value) > MAX_SAFE_INTEGER) {
    wide[[pointer]] <- spelling(value)
    value <- sign(value) * MAX_SAFE_INTEGER
  }
  sprintf("%.17g", value)
}
