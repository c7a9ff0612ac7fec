# Writes vectors and arrays as `.npy` files, in R's own order of elements.

NPY_TYPES <- list(
  double = c("<f8", "float64"), integer = c("<i4", "int32"), complex = c("<c16", "complex128"),
  logical = c("|b1", "bool"), raw = c("|u1", "uint8")
)

# Gives the file's `representation`.
write_npy <- function(path, values, shape) {
  type <- NPY_TYPES[[typeof(values)]]
  attributes(values) <- NULL
  if (is.logical(values)) values <- as.raw(values)
  if (is.character(values)) {
    values <- padded_points(enc2utf8(values))
    type <- paste0(c("<U", "U"), nrow(values))
    dim(values) <- NULL
  }
  connection <- file(path, "wb")
  on.exit(close(connection))
  writeBin(npy_header(type[1], shape), connection)
  writeBin(values, connection, endian = "little")
  byte_order <- if (startsWith(type[1], "<")) "little" else "not_applicable"
  list(shape = as.list(shape), data_type = type[2], byte_order = byte_order)
}

npy_header <- function(type, shape) {
  text <- sprintf(
    "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }",
    type, if (length(shape) > 1L) "True" else "False",
    paste(sprintf("%.0f,", shape), collapse = " ")
  )
  # The elements start at a multiple of 64 bytes, of which ten come before the text.
  text <- paste0(text, strrep(" ", -(nchar(text) + 11L) %% 64L), "\n")
  size <- writeBin(nchar(text), raw(), size = 2L, endian = "little")
  c(NPY_MAGIC, as.raw(1:0), size, charToRaw(text))
}

# A column of code points for each string.
padded_points <- function(strings) {
  sizes <- nchar(strings)
  points <- matrix(0L, max(1L, sizes), length(strings))
  starts <- (seq_along(strings) - 1L) * nrow(points) + 1L
  points[sequence(sizes, starts)] <- utf8ToInt(paste(strings, collapse = ""))
  points
}
