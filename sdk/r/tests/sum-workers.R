# Serves the named role as the conformance vectors describe it. It logs each seed, and the code of
# a fault that ends serving.

source(file.path(Sys.getenv("METEWAND_R_SDK"), "metewand.R"))

parameter <- function(parameters, name) {
  if (is.null(parameters[[name]])) stop("no parameter ", name) else parameters[[name]]
}
numbers_in <- function(dataset) unlist(metewand$read_json(file.path(dataset, "data.json"))$values)
log_seed <- function(seed) cat(sprintf("seed %.0f\n", seed))

materialize <- function(source_dir, parameters, seed, output_dir) {
  log_seed(seed)
  values <- parameter(parameters, "values")
  metewand$write_json(file.path(output_dir, "data.json"), list(values = values))
  entry <- metewand$file_entry("data.json", "application/json")
  metewand$write_dataset_manifest(output_dir, list(entry))
}

serve_sum <- function() {
  numbers <- total <- NULL
  metewand$serve_implementation(
    prepare = function(dataset, contract, problem_parameters, parameters, seed) {
      log_seed(seed)
      numbers <<- numbers_in(dataset)
      total <<- parameter(problem_parameters, "offset")
    },
    execute = function() {
      total <<- total + sum(numbers)
      list(input_count = length(numbers))
    },
    write_result = function(directory) metewand$write_result(directory, list(answer = total)),
    reset = function() numbers <<- total <<- NULL
  )
}

evaluate <- function(dataset, contract, parameters, result_dir, metrics_path) {
  answer <- metewand$read_json(file.path(result_dir, "result.json"))$data$answer
  distance <- abs(answer - parameter(parameters, "offset") - sum(numbers_in(dataset)))
  metewand$write_metrics(metrics_path, list(absolute_error = distance))
  if (distance == 0) "reached" else "invalid"
}

tryCatch(
  switch(commandArgs(TRUE),
    dataset_materializer = metewand$serve_dataset_materializer(materialize),
    implementation = serve_sum(),
    problem_evaluator = metewand$serve_evaluator(evaluate)
  ),
  metewand_protocol_error = function(error) stop("ended by ", error$code)
)
