# The three roles, each served from the author's callbacks until `shutdown`.

VERDICTS <- c("invalid", "reached", "not_reached", "not_required")

call_back <- function(callback, ...) run_theirs(quote(callback(...)))

serve_dataset_materializer <- function(materialize) {
  handle <- function(request) {
    manifest <- call_back(
      materialize,
      request$source_dir, request$dataset_parameters, request$dataset_seed, request$output_dir
    )
    require_file(request$output_dir, manifest)
    list(dataset = list(manifest = manifest))
  }
  serve("dataset_materializer", NULL, list(materialize = method(MATERIALIZE, handle)))
}

serve_evaluator <- function(evaluate, semantics = FALSE) {
  fields <- c(EVALUATE, if (semantics) list(problem_semantics = OBJECT))
  handle <- function(request) {
    verdict <- do.call(call_back, c(evaluate, unname(request[names(fields)])))
    require_shape("the verdict", verdict, one_of(VERDICTS))
    if (!file.exists(request$metrics_path)) {
      refuse("the evaluator returned without writing its metrics")
    }
    list(verdict = verdict)
  }
  capabilities <- if (semantics) "problem_semantics"
  serve("problem_evaluator", capabilities, list(evaluate = method(fields, handle)))
}

serve_implementation <- function(prepare, execute, write_result, reset = NULL, shutdown = NULL,
                                 check_applicability = NULL, fresh_sequence = FALSE) {
  is_prepared <- FALSE
  curve <- if (fresh_sequence) list(observation_control = OBJECT)
  configure <- function(callback, request, ...) {
    call_back(
      callback, request$dataset_dir, request$problem_contract_id, request$problem_parameters,
      request$implementation_parameters, ...
    )
  }
  methods <- list(
    prepare = method(PREPARE, function(request) {
      is_prepared <<- FALSE
      configure(prepare, request, request$implementation_seed)
      is_prepared <<- TRUE
      DONE
    }),
    execute = method(RESULT_DIR, optional = curve, function(request) {
      if (!is_prepared) nothing_prepared()
      is_prepared <<- FALSE
      control <- request[["observation_control"]]
      start <- now()
      statistics <- if (fresh_sequence) call_back(execute, control) else call_back(execute)
      elapsed <- nanoseconds_since(start)
      if (is.null(statistics)) statistics <- list()
      statistics <- as_object("what `execute` returns", statistics)
      canonical_json(statistics)
      manifest <- call_back(write_result, request$result_dir)
      require_file(request$result_dir, manifest)
      response <- list(result = list(manifest = manifest), statistics = statistics)
      response$observation_control <- control
      c(response, list(implementation_time_ns = elapsed))
    }),
    reset = method(list(), function(request) {
      is_prepared <<- FALSE
      if (is.null(reset)) failure("unsupported_operation", "this implementation cannot be reset")
      call_back(reset)
      DONE
    }),
    shutdown = method(list(), function(request) {
      if (!is.null(shutdown)) call_back(shutdown)
      DONE
    })
  )
  capabilities <- c("one_shot", if (fresh_sequence) "fresh_sequence")
  if (!is.null(check_applicability)) {
    capabilities <- c(capabilities, "applicability")
    methods$check_applicability <- method(CHECK, function(request) {
      applicability(configure(check_applicability, request))
    })
  }
  serve("implementation", capabilities, methods)
}

applicability <- function(reason) {
  if (is.null(reason)) {
    return(list(outcome = "applicable", code = "applicable", reason = "it applies"))
  }
  require_shape("what `check_applicability` returns, unless NULL,", reason, TEXT)
  list(outcome = "not_applicable", code = "not_applicable", reason = reason)
}

nothing_prepared <- function() {
  failure("invalid_request", "nothing is prepared; send `prepare` first")
}

# R's only clock that is finer than a millisecond is the time of day, which can be set back.
now <- function() unclass(Sys.time())

nanoseconds_since <- function(start) {
  elapsed <- round((now() - start) * 1e9)
  if (elapsed >= 0) elapsed
}
