# A function that makes a dataset, or derives further fields from one.

materializer <- function(theirs) {
  materialize <- function(request) {
    parameters <- as_parameters(request$dataset_parameters)
    inputs <- open_fields(request$source_dir, request$context[["dataset_manifest"]])
    sources <- list(
      source_of("the parameters", parameters),
      c(inputs, kind = "the dataset's fields"),
      source_of(BUILT_IN, list(
        seed = request$dataset_seed, seed_index = request$context[["seed_index"]],
        dataset_dir = request$source_dir, source_dir = request$source_dir
      ))
    )
    returned <- bind(theirs(), parameters, sources)()
    written <- write_fields(request$output_dir, returned_fields(theirs(), returned))
    list(dataset = list(manifest = write_dataset_manifest(request$output_dir, written$files)))
  }
  list(methods = list(materialize = method(c(MATERIALIZE, CONTEXT), materialize)))
}
