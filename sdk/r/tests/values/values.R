# Values that start in R and pass through Python, and R's view of those that start in Python.

echo <- function(matrix, cube, fortran, typed, extremes, halves, negative, complex, flags, words,
                 single, empty, blob, rows, columns, numbers, plain, wide) {
  back <- as.list(environment())
  stopifnot(
    identical(matrix, rbind(0:3, 4:7, 8:11) / 2),
    identical(dim(cube), 2:4), cube[2, 1, 3] == 14, identical(cube, fortran),
    identical(extremes[["<i4"]], c(-2^31, 0, 2^31 - 1)), identical(negative, c(-1L, 5L)),
    identical(words, rbind(c("", "é"), c("😀 b", "NA"))), identical(blob, as.raw(c(0, 255))),
    is(rows, "dgRMatrix"), is(columns, "dgCMatrix"), rows[2, 3] == 3, columns[1, 2] == 1.5,
    identical(numbers, c(0.1, 2.5, Inf))
  )
  list(back = back, matrix_back = matrix)
}

make <- function() {
  columns <- Matrix::sparseMatrix(c(2, 1), c(1, 3), x = c(1, 2))
  list(values = list(
    matrix = matrix(1:6, 2), cube = array(1:24 + 0, 2:4), words = c("é", "", "😀"),
    floats = c(0.1, NaN, -Inf), flags = c(TRUE, FALSE), complex = c(1i, 2), none = character(),
    one = I(5), double = 3, integer = 3L, imaginary = 2i, infinite = Inf, third = 1 / 3,
    text = "a\"\\\n", blob = as.raw(7), columns = columns, rows = as(columns, "RsparseMatrix"),
    nested = list(1, "a", list(b = NULL), list())
  ))
}

compare <- function(back) {
  sent <- make()$values
  list(changed = as.list(names(sent)[!mapply(identical, sent, back[names(sent)])]))
}
