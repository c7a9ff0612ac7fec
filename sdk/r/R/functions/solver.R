# A function as an implementation. If it returns a function, each call of that is a step; otherwise
# it finishes in its first.

# After a longer attempt, a collection is worth its time: the garbage would burden the next one.
COLLECT_AFTER_NS <- 5e6

solver <- function(theirs, has_setup) {
  dataset <- dataset_opener(keep = FALSE)
  set_up <- list()
  batch <- stepper <- result <- NULL
  spent <- 0

  sources <- function(request, own) {
    list(
      dataset(request),
      source_of("the problem's parameters", as_parameters(request$problem_parameters)),
      source_of("the implementation's parameters", own),
      source_of(BUILT_IN, list(
        seed = request$implementation_seed, seed_index = request$context[["seed_index"]],
        dataset_dir = request$dataset_dir
      ))
    )
  }

  setup <- function(request) {
    set_up <<- list()
    own <- as_parameters(request$implementation_parameters)
    make_ready(theirs(2L))
    made <- bind(theirs(2L), own, sources(request, own), request$context[["hidden"]])()
    if (!is.null(made)) set_up <<- returned_fields(theirs(2L), made)
    DONE
  }

  prepare <- function(request) {
    batch <<- stepper <<- result <<- NULL
    own <- as_parameters(request$implementation_parameters)
    control <- as_parameters(request$context[["control"]])
    offer <- c(sources(request, own), list(
      source_of("the results of `setup`", set_up), source_of("the keys of `curve`", control)
    ))
    if (has_setup) own <- own[!names(own) %in% theirs(2L)$names]
    own[names(control)] <- control
    make_ready(theirs())
    start <- now()
    values <- argument_values(theirs(), own, offer, request$context[["hidden"]])
    batch <<- batch_of(theirs(), values, names(set_up), max(1, request$context[["calls"]]))
    # Otherwise the call would pay for the collection that loading its arguments has made due.
    if (sum(nanoseconds_since(start)) > COLLECT_AFTER_NS) gc(verbose = FALSE)
    DONE
  }

  advance <- function(request) {
    if (is.null(batch)) nothing_prepared()
    elapsed <- 0
    if (is.null(stepper)) {
      timed <- run_theirs(quote(run_calls(batch$code, batch$environments)))
      elapsed <- timed$nanoseconds
      if (is.function(timed$result)) stepper <<- timed$result else result <<- timed$result
    }
    done <- 1
    if (!is.null(stepper)) {
      start <- now()
      done <- take_steps(request$steps)
      elapsed <- sum(elapsed, nanoseconds_since(start))
    }
    spent <<- spent + elapsed
    sprintf(
      '{"calls":%d,"finished":%s,"id":%%s,"implementation_time_ns":%s,"ok":true,"steps_done":%.0f}',
      if (is.null(stepper)) length(batch$environments) else 1L,
      if (is.null(stepper) || done < request$steps) "true" else "false",
      if (elapsed < 0) "null" else sprintf("%.0f", elapsed), done
    )
  }

  take_steps <- function(steps) {
    taken <- run_theirs(quote(run_steps(stepper, steps)))
    if (taken$done) result <<- taken$result
    taken$done
  }

  snapshot <- function(request) {
    directory <- request$result_dir
    fields <- returned_fields(theirs(), result)
    written <- write_fields(directory, fields, inline = TRUE)
    # A field called `result` may have taken the usual name.
    is_taken <- "result.json" %in% lapply(written$files, `[[`, "path")
    manifest <- if (is_taken) ".result.json" else "result.json"
    write_text(file.path(directory, manifest), paste0(
      '{"data":', json_object(names(written$data), written$data),
      ',"files":', canonical_json(inventory(directory, written$files, manifest)),
      ',"schema_version":1}'
    ))
    sprintf('{"id":%%s,"ok":true,"result":{"manifest":"%s"},"statistics":{}}', manifest)
  }

  reset <- function(request) {
    batch <<- stepper <<- result <<- NULL
    if (spent > COLLECT_AFTER_NS) gc(verbose = FALSE)
    spent <<- 0
    DONE
  }

  run_steps <- compiler::cmpfun(repeat_step)
  run_calls <- compiler::cmpfun(time_calls)
  list(
    capabilities = c("one_shot", "stepping", "batch", if (has_setup) "setup"),
    methods = list(
      setup = method(c(PREPARE, CONTEXT), setup), prepare = method(c(PREPARE, CONTEXT), prepare),
      advance = method(list(steps = COUNT), advance), snapshot = method(RESULT_DIR, snapshot),
      reset = method(list(), reset)
    )
  )
}

# It runs while the just-in-time compiler is on, so it must be compiled already.
repeat_step <- function(step, steps) {
  done <- 0
  result <- NULL
  while (done < steps && !is.null(current <- step())) {
    result <- current
    done <- done + 1
  }
  list(done = done, result = result)
}
