# Reads NumPy's `.npy` files. An array keeps its shape, and each element its indices.

NPY_MAGIC <- c(as.raw(0x93), charToRaw("NUMPY"))

# A header is a Python dictionary with three entries, in any order.
NPY_HEADER <- local({
  extent <- "(?:0|[1-9][0-9]*) *"
  entries <- c(
    "'descr': *'([<>|])([biufcUS])([1-9][0-9]{0,7})'",
    "'fortran_order': *(True|False)",
    sprintf(r"('shape': *\( *((?:(?:%s, *)+(?:%s)?)?)\))", extent, extent)
  )
  sprintf(r"(^\{ *(?:(?:%s) *(?:, *|(?=\}))){3}\} *$)", paste(entries, collapse = "|"))
})

NPY_SIZES <- local({
  floats <- c(4L, 8L, .Machine$sizeof.longdouble)
  list(b = 1L, i = 2^(0:3), u = 2^(0:3), f = c(2L, floats), c = 2L * floats)
})

read_npy <- function(path) {
  connection <- file(path, "rb")
  on.exit(close(connection))
  unreadable <- function(...) mistake("R cannot read the array ", basename(path), ": ", ...)
  header <- read_npy_header(connection, file.size(path), unreadable)
  shape <- header$shape
  values <- read_elements(connection, header, prod(shape), unreadable)
  if (length(shape) < 2L) return(if (identical(shape, 1)) I(values) else values)
  dim(values) <- if (header$is_fortran) shape else rev(shape)
  if (header$is_fortran) values else if (length(shape) == 2L) t(values) else aperm(values)
}

# Sizes are held against the `room` in the file, as R sets memory aside before it reads.
read_npy_header <- function(connection, room, unreadable) {
  start <- readBin(connection, "raw", 8L)
  version <- as.integer(start[7:8])
  if (!identical(start[1:6], NPY_MAGIC) || !version[1] %in% 1:3 || version[2]) {
    unreadable("it is no .npy file")
  }
  width <- if (version[1] == 1L) 2L else 4L
  size <- sum(as.integer(readBin(connection, "raw", width)[1:width]) * 256^(1:width - 1L))
  room <- room - 8 - width - size
  if (room < 0) unreadable("the file is cut short")
  header <- parse_npy_header(readBin(connection, "raw", size), unreadable)
  if (length(header$shape) > 1L && any(header$shape > .Machine$integer.max)) {
    unreadable("a dimension is longer than 2^31 - 1")
  }
  if (prod(header$shape, header$size, if (header$kind == "U") 4) > room) {
    unreadable("the file is cut short")
  }
  header
}

parse_npy_header <- function(bytes, unreadable) {
  text <- if (all(bytes > as.raw(0) & bytes < as.raw(128))) rawToChar(bytes) else ""
  found <- regexpr(NPY_HEADER, text, perl = TRUE)
  starts <- attr(found, "capture.start")
  if (any(starts < 1L)) {
    is_other_type <- grepl(r"('descr': *(\[|'[<>|][OVMm]))", text, perl = TRUE)
    if (is_other_type) unreadable("its elements are not numbers, booleans or strings")
    unreadable("its header is not as NumPy writes one")
  }
  parts <- substring(text, starts, starts + attr(found, "capture.length") - 1L)
  kind <- parts[2]
  size <- as.integer(parts[3])
  if (kind %in% names(NPY_SIZES) && !size %in% NPY_SIZES[[kind]]) {
    unreadable("its elements are of the unknown type ", kind, size)
  }
  list(
    endian = if (parts[1] == ">") "big" else "little", kind = kind, size = size,
    is_fortran = parts[4] == "True", shape = as.numeric(strsplit(parts[5], ", *")[[1]])
  )
}

read_elements <- function(connection, header, count, unreadable) {
  size <- header$size
  read <- function(what, count, size, signed = TRUE) {
    # R reads a width that is not its own one element at a time, which is quicker from memory.
    is_narrow <- what != "raw" && size < c(integer = 4L, double = 8L)[[what]]
    from <- if (is_narrow) readBin(connection, "raw", count * size) else connection
    values <- readBin(from, what, count, size, signed, header$endian)
    if (length(values) < count) unreadable("the file is cut short")
    values
  }
  floats <- function(count, size) {
    if (size == 2L) half_floats(read("integer", count, 2L, FALSE)) else read("double", count, size)
  }
  switch(header$kind,
    b = as.logical(read("raw", count, 1L)),
    f = floats(count, size),
    c = {
      parts <- matrix(floats(2 * count, size %/% 2L), 2L)
      complex(real = parts[1L, ], imaginary = parts[2L, ])
    },
    U = padded_strings(read("integer", count * size, 4L), size, count, unreadable),
    S = padded_strings(as.integer(read("raw", count * size, 1L)), size, count, unreadable),
    if (size < 4L) {
      read("integer", count, size, header$kind == "i")
    } else {
      wide_integers(read("integer", count * size / 4, 4L), header, unreadable)
    }
  )
}

half_floats <- function(bits) {
  fraction <- 0:1023 / 1024
  positive <- c(fraction * 2^-14, outer(1 + fraction, 2^(-14:15)), Inf, rep(NaN, 1023))
  c(positive, -positive)[bits + 1L]
}

# From words of 32 bits. They stay R integers if all fit, and otherwise become doubles.
wide_integers <- function(words, header, unreadable) {
  is_signed <- header$kind == "i"
  if (header$size == 4L) {
    if (!anyNA(words) && (is_signed || all(words >= 0L))) return(words)
    return(word_values(words, is_signed))
  }
  dim(words) <- c(2L, length(words) / 2)
  low <- words[if (header$endian == "little") 1L else 2L, ]
  high <- words[if (header$endian == "little") 2L else 1L, ]
  if (!anyNA(words) && min(low, 0L) == 0L && min(high, 0L) == max(high, 0L)) return(low)
  if (!anyNA(words) && is_signed && identical(high, -(low < 0L))) return(low)
  values <- word_values(high, is_signed) * 2^32 + word_values(low, FALSE)
  if (any(abs(values) > MAX_SAFE_INTEGER)) {
    unreadable("it has integers beyond 2^53 - 1, which R would round; give floats or bytes")
  }
  values
}

word_values <- function(words, is_signed) {
  values <- as.double(words)
  # R reads the least 32-bit integer as NA.
  values[is.na(values)] <- -2^31
  if (is_signed) values else values + (values < 0) * 2^32
}

# From code points, `width` for each string.
padded_strings <- function(points, width, count, unreadable) {
  if (!count) return(character())
  points <- rbind(matrix(points, width, count), 0L)
  is_kept <- points != 0L
  if (any(is_kept[-1L, ] & !is_kept[-(width + 1L), ])) unreadable("a string holds U+0000")
  is_kept[width + 1L, ] <- TRUE
  utf32 <- writeBin(points[is_kept], raw(), endian = "little")
  utf8 <- iconv(list(utf32), "UTF-32LE", "UTF-8", toRaw = TRUE)[[1]]
  if (is.null(utf8) || identical(utf8, utf32)) unreadable("a string is not valid Unicode")
  strings <- readBin(utf8, "character", count)
  Encoding(strings) <- "UTF-8"
  strings
}
