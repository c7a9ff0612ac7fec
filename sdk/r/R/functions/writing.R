# Writes the values that a function returns as files. The JSON is not the canonical form, which
# would hand the double 1 on as an integer.

# What the fields in a result's `data` may take together. The host refuses an envelope of 64 MiB.
MOST_DATA_BYTES <- 63 * 2^20

# Gives the entries of the `files` written. With `inline`, a field that the protocol's JSON can hold
# has its text in `data`. Where that or its file lacks its attributes, `NAME/typed.json` has them.
write_fields <- function(directory, fields, inline = FALSE) {
  writer <- new.env()
  writer$directory <- directory
  writer$files <- list()
  data <- character()
  for (name in names(fields)) {
    if (nchar(name, "bytes") > 200L || grepl(r"(^\.|[/\\])", name, perl = TRUE, useBytes = TRUE)) {
      mistake("'", name, "' cannot name a field; use a short text without slashes")
    }
    writer$name <- name
    writer$parts <- 0L
    writer$is_in_domain <- TRUE
    writer$has_attributes <- FALSE
    writer$tags_attributes <- TRUE
    earlier_files <- writer$files
    text <- typed <- encode(writer, fields[[name]], MAX_DEPTH - 2L, stem = name)
    is_array <- is_bulk(plain(fields[[name]]))
    if (writer$has_attributes && !is_array) {
      # Schemas and workers that are no functions get the value without its attributes.
      list2env(list(tags_attributes = FALSE, parts = 0L, files = earlier_files), writer)
      text <- encode(writer, fields[[name]], MAX_DEPTH - 2L)
    }
    if (writer$has_attributes) {
      dir.create(file.path(directory, name), showWarnings = FALSE)
      write_text(add_file(writer, file.path(name, "typed.json"), TYPED), typed)
    }
    if (inline && writer$is_in_domain && sum(nchar(c(data, text), "bytes")) <= MOST_DATA_BYTES) {
      data[name] <- text
    } else if (!is_array) {
      write_text(add_file(writer, paste0(name, ".json"), VALUE), text)
    }
  }
  list(data = data, files = writer$files)
}

# The value without a class that only says how R stores it.
plain <- function(value) {
  if (!is.object(value)) return(value)
  if (is.factor(value)) return(I(as.character(value)))
  if (is.data.frame(value)) return(lapply(value, I))
  if (isS4(value) && inherits(value, "denseMatrix")) return(methods::as(value, "matrix"))
  value
}

# Whether the bare elements are all that it means, which a date's are not.
is_plain_vector <- function(value) {
  is.atomic(value) && !is.null(value) &&
    all(oldClass(value) %in% c("AsIs", "table", "ts", "mts", "matrix", "array"))
}

is_bulk <- function(value) is_plain_vector(value) && (is.raw(value) || !is_scalar(value))

# An array or raw vector goes into a file named `stem`, or else into the field's folder.
encode <- function(writer, value, room, stem = NULL) {
  text <- encode_plain(writer, plain(value), room, stem)
  kept <- if (writer$tags_attributes) attributes_text(value)
  if (is.null(kept)) return(text)
  writer$has_attributes <- TRUE
  json_object(c(TAG, "value", "attributes"), c('"r"', text, kept))
}

encode_plain <- function(writer, value, room, stem) {
  if (is.null(value)) return("null")
  if (is_bulk(value)) {
    return(encode_part(writer, if (is_bytes(value)) "bytes" else "array", value, stem = stem))
  }
  if (is_plain_vector(value)) return(encode_scalar(writer, value))
  if (isS4(value) && inherits(value, "sparseMatrix")) return(encode_sparse(writer, value))
  if (typeof(value) != "list") {
    unfit(
      writer, "holds ", describe_value(value), ", which cannot pass between processes; give ",
      "vectors, arrays, sparse matrices or lists"
    )
  }
  if (!room) unfit(writer, "nests too deeply")
  keys <- names(value)
  if (!is.null(keys) && !are_distinct_names(keys)) {
    unfit(writer, "has a list with missing or repeated names")
  }
  encode_item <- function(item) encode(writer, item, room - 1L)
  items <- vapply(unclass(value), encode_item, "", USE.NAMES = FALSE)
  if (is.null(keys)) return(json_array(items))
  if (!TAG %in% keys) return(json_object(keys, items))
  tagged(writer, "dict", items = json_array(paste0("[", json_strings(keys), ",", items, "]")))
}

encode_scalar <- function(writer, value) {
  refuse_missing(writer, value)
  switch(typeof(value),
    logical = if (value) "true" else "false",
    integer = sprintf("%d", value),
    character = json_strings(value),
    complex = encode_part(writer, "scalar", value, shape = integer()),
    double = {
      if (!is.finite(value)) return(tagged(writer, "float", value = json_strings(spelling(value))))
      if (abs(value) > MAX_SAFE_INTEGER) writer$is_in_domain <- FALSE
      spelling(value)
    }
  )
}

# As a float that Python, R and Rust read back exactly.
spelling <- function(number) {
  if (is.na(number)) return("NaN")
  if (is.infinite(number)) return(if (number > 0) "Infinity" else "-Infinity")
  sprintf(if (number == trunc(number) && abs(number) < 1e17) "%.1f" else "%.17g", number)
}

tagged <- function(writer, tag, ...) {
  writer$is_in_domain <- FALSE
  members <- c(...)
  json_object(c(TAG, names(members)), c(json_strings(tag), members))
}

encode_part <- function(writer, tag, value, ..., stem = NULL) {
  if (is.null(stem)) {
    dir.create(file.path(writer$directory, writer$name), showWarnings = FALSE)
    writer$parts <- writer$parts + 1L
    stem <- file.path(writer$name, writer$parts)
  }
  tagged(writer, tag, file = json_strings(write_file(writer, stem, value, ...)))
}

is_bytes <- function(value) is.raw(value) && is.null(dim(value))

write_file <- function(writer, stem, value, shape = NULL, sparse_layout = NULL) {
  if (is_bytes(value)) {
    path <- paste0(stem, ".bin")
    writeBin(as.vector(value), add_file(writer, path, BYTES))
    return(path)
  }
  refuse_missing(writer, value)
  if (is.null(shape)) shape <- if (is.null(dim(value))) length(value) else unname(dim(value))
  path <- paste0(stem, ".npy")
  representation <- write_npy(file.path(writer$directory, path), value, shape)
  add_file(writer, path, ARRAY, c(representation, sparse_layout = sparse_layout))
  path
}

# Gives the file's full path.
add_file <- function(writer, path, ...) {
  writer$files <- c(writer$files, list(file_entry(path, ...)))
  file.path(writer$directory, path)
}

# Among doubles, NA is a NaN. Other types have nothing that would mean the same elsewhere.
refuse_missing <- function(writer, value) {
  if (!is.double(value) && !is.complex(value) && anyNA(value)) {
    unfit(writer, "holds an NA of type ", typeof(value), "; only doubles can be missing, as NaN")
  }
}

unfit <- function(writer, ...) mistake("the field `", writer$name, "` ", ...)
