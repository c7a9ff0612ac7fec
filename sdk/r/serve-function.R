# Serves one function: `ROLE FILE:NAME [SETUP_FILE:NAME]`.

local({
  sdk <- new.env(parent = baseenv())
  sys.source(file.path(Sys.getenv("METEWAND_R_SDK"), "R", "loading.R"), sdk, keep.source = FALSE)
  sdk$load_part("protocol")
  sdk$load_part("functions")
  words <- commandArgs(trailingOnly = TRUE)
  sdk$without_jit(sdk$serve_function)(words[1], words[-1])
})
