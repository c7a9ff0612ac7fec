# Serves one function: `ROLE FILE:NAME [SETUP_FILE:NAME]`.

local({
  sdk <- new.env(parent = baseenv())
  sys.source(file.path(Sys.getenv("METEWAND_R_SDK"), "R", "loading.R"), sdk, keep.source = FALSE)
  sdk$load_part("protocol")
  sdk$load_part("functions")
  words <- commandArgs(trailingOnly = TRUE)
  # A file that parses its command line finds that of a script without arguments. Packages such as
  # optparse call the `commandArgs` of base, so masking it would not do.
  own <- commandArgs()
  own <- own[seq_len(grep("^--file=", own)[1] - 1L)]
  own <- c(own, paste0("--file=", sub(":[^:]*$", "", words[2])))
  replacement <- function(trailingOnly = FALSE) if (trailingOnly) character() else own
  unlockBinding("commandArgs", baseenv())
  assign("commandArgs", replacement, baseenv())
  lockBinding("commandArgs", baseenv())
  sdk$without_jit(sdk$serve_function)(words[1], words[-1])
})
