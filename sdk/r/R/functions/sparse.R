# Sparse matrices of the package Matrix, to and from SciPy's layouts.

encode_sparse <- function(writer, value) {
  is_by_row <- inherits(value, "RsparseMatrix")
  layout <- if (is_by_row) "csr" else "csc"
  storage <- if (is_by_row) "RsparseMatrix" else "CsparseMatrix"
  value <- Reduce(methods::as, c("dMatrix", "generalMatrix", storage), value)
  part <- function(values) encode_part(writer, "array", values, sparse_layout = layout)
  tagged(
    writer, "sparse",
    layout = json_strings(layout), format = json_strings(layout), kind = json_strings("array"),
    shape = json_array(value@Dim), data = part(value@x),
    indices = part(if (is_by_row) value@j else value@i), indptr = part(value@p)
  )
}

sparse_matrix <- function(members) {
  if (is.complex(members$data) || length(members$shape) != 2L) {
    mistake("a sparse matrix in R must have real values and two dimensions")
  }
  is_by_row <- members$layout != "csc"
  name <- if (is_by_row) "dgRMatrix" else "dgCMatrix"
  class <- methods::getClass(name, where = asNamespace("Matrix"))
  if (!members$layout %in% c("csr", "csc") || isFALSE(members$canonical)) {
    # Matrix takes entries in any order, and sums duplicates, only in this form.
    entries <- do.call(methods::new, c("dgTMatrix", triplets(members), list(Dim = members$shape)))
    by_column <- methods::as(entries, "CsparseMatrix")
    return(if (is_by_row) methods::as(by_column, "RsparseMatrix") else by_column)
  }
  slots <- list(x = as.double(members$data), p = as.integer(members$indptr), Dim = members$shape)
  slots[[if (is_by_row) "j" else "i"]] <- as.integer(members$indices)
  do.call(methods::new, c(list(class), slots))
}

# The row `i` and column `j`, from 0, of each entry `x`.
triplets <- function(members) {
  x <- members$data
  indices <- as.vector(members$indices)
  lines <- function() rep(seq_along(members$indptr[-1L]) - 1L, diff(members$indptr))
  places <- switch(members$layout,
    coo = members$coords,
    csr = list(lines(), indices),
    csc = list(indices, lines()),
    bsr = list(
      lines() * dim(x)[2] + slice.index(x, 2L) - 1L, indices * dim(x)[3] + slice.index(x, 3L) - 1L
    ),
    dia = list(col(x) - 1L - as.vector(members$offsets), col(x) - 1L)
  )
  i <- as.integer(places[[1]])
  j <- as.integer(places[[2]])
  # Diagonals are padded to the length of the longest.
  is_inside <- i >= 0L & i < members$shape[1] & j < members$shape[2]
  list(i = i[is_inside], j = j[is_inside], x = as.double(x)[is_inside])
}
