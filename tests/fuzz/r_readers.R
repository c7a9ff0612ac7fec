# Reads each file that standard input names, and answers with a line for `r_readers.py`.

options(warn = 2)
sdk <- new.env(parent = baseenv())
sys.source(file.path(Sys.getenv("METEWAND_R_SDK"), "R", "loading.R"), sdk)
sdk$load_part("protocol")
sdk$load_part("functions")

hex <- function(bytes) paste(bytes, collapse = "")

json <- function(path) hex(charToRaw(sdk$canonical_json(sdk$read_json(path))))

npy <- function(path) {
  values <- sdk$read_npy(path)
  shape <- if (is.null(dim(values))) length(values) else dim(values)
  elements <- if (is.character(values)) {
    writeBin(as.vector(values), raw())
  } else {
    writeBin(c(as.double(Re(values)), as.double(Im(values))), raw())
  }
  paste(paste(shape, collapse = ","), hex(elements))
}

requests <- file("stdin", "r")
while (length(path <- readLines(requests, 1L))) {
  writeLines(tryCatch(
    paste("read", if (endsWith(path, ".npy")) npy(path) else json(path)),
    metewand_json_error = function(error) "refused",
    metewand_failure = function(error) "refused",
    error = function(error) paste("crashed", encodeString(conditionMessage(error)))
  ))
  flush(stdout())
}
