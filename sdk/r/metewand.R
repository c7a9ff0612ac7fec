# Write Metewand workers in R. Sourcing this file defines one name, `metewand`.

metewand <- local({
  # Not below the global environment, where a benchmark may define its own `c` or `t`.
  sdk <- new.env(parent = baseenv())
  sys.source(file.path(Sys.getenv("METEWAND_R_SDK"), "R", "loading.R"), sdk, keep.source = FALSE)
  sdk$load_part("protocol")
  exported <- c(
    "canonical_json", "file_entry", "parse_json", "read_json", "serve_dataset_materializer",
    "serve_evaluator", "serve_implementation", "worker_error", "write_dataset_manifest",
    "write_json", "write_metrics", "write_result"
  )
  list2env(lapply(mget(exported, sdk), sdk$without_jit), parent = emptyenv())
})
