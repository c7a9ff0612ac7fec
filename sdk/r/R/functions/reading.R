# The fields of a dataset or a result, each loaded only when it is asked for.

ARRAY <- "application/x-npy"
BYTES <- "application/vnd.metewand.bytes"
VALUE <- "application/vnd.metewand.value+json"
TYPED <- "application/vnd.metewand.typed+json"
TAG <- "$type"

read_verified_json <- function(path) from_json(rawToChar(read_bytes(path)))

read_value <- function(path) {
  text <- rawToChar(read_bytes(path))
  long <- r"("(?:[^"\\]++|\\.)*+"(*SKIP)(*FAIL)|(?<![\d.])\d{16,}+(?![.eE]))"
  integers <- regmatches(text, gregexpr(long, text, perl = TRUE, useBytes = TRUE))[[1]]
  if (any(sprintf("%.0f", as.numeric(integers)) != integers)) refuse_rounding()
  from_json(text)
}

refuse_rounding <- function() {
  mistake("a value has an integer beyond 2^53 that R would round; give a float or a string")
}

# Gives their `names`, and a function to `get` one. That loads it anew each time, unless `keep`.
# Without a manifest, the folder's files are its fields.
open_fields <- function(directory, manifest, keep = FALSE) {
  envelope <- if (is.null(manifest)) {
    paths <- list.files(directory, all.files = TRUE, no.. = TRUE)
    list(files = lapply(paths, function(path) list(path = path, media_type = "")))
  } else {
    read_verified_json(file.path(directory, manifest))
  }
  data <- envelope[["data"]]
  files <- by_field(envelope[["files"]])
  kept <- list()

  load <- function(name) {
    place <- which(files$field == name)
    if (!length(place)) return(decode(data[[name]]))
    if (any(is_typed <- files$media_type[place] == TYPED)) {
      place <- place[is_typed][1]
    } else if (length(place) > 1L || name %in% names(data)) {
      mistake("`", name, "` stands for more than one file or value; ask for the folder")
    }
    path <- file.path(directory, files$path[place])
    type <- files$media_type[place]
    if (type == ARRAY) return(read_npy(path))
    if (type == BYTES) return(read_bytes(path))
    if (type %in% c(VALUE, TYPED)) decode(read_value(path), directory) else path
  }
  load_once <- function(name) {
    if (!name %in% names(kept)) kept[name] <<- list(load(name))
    kept[[name]]
  }
  list(
    directory = directory, names = unique(c(names(data), files$field)),
    get = if (keep) load_once else load
  )
}

# The files and folders at the top, each with the field that it could be.
by_field <- function(entries) {
  if (!length(entries)) return(NULL)
  paths <- vapply(entries, `[[`, "", "path")
  types <- vapply(entries, `[[`, "", "media_type")
  tops <- sub("/.*", "", paths)
  is_ours <- tops == paths & types %in% c(ARRAY, BYTES, VALUE)
  fields <- ifelse(is_ours, sub("[.][^.]*$", "", tops), sub("[.].*", "", tops))
  is_typed <- types == TYPED
  fields[is_typed] <- tops[is_typed]
  tops[is_typed] <- paths[is_typed]
  is_ours <- is_ours | is_typed
  types[!is_ours] <- ""
  is_offered <- !duplicated(tops) & (is_ours | !fields %in% fields[is_ours])
  list(field = fields[is_offered], path = tops[is_offered], media_type = types[is_offered])
}

# Parsed JSON as R would have it. Tags count only in a value that has a `directory`.
decode <- function(value, directory = NULL) {
  if (!is.list(value) || !length(value)) return(value)
  if (is.null(names(value))) {
    if (is.list(unlist(value, recursive = FALSE))) value <- lapply(value, decode, directory)
    return(as_vector(value))
  }
  if (is.null(directory) || is.null(value[[TAG]])) return(lapply(value, decode, directory))
  untag(value, directory)
}

# A list of scalars of one kind as a vector, and any other as it is.
as_vector <- function(items) {
  is_kind <- Find(function(is_kind) is_kind(items[[1]]), c(is.numeric, is.character, is.logical))
  are_alike <- !is.null(is_kind) && all(lengths(items) == 1L) && all(vapply(items, is_kind, NA)) &&
    is.null(unlist(lapply(items, attributes)))
  if (!are_alike) items else if (length(items) == 1L) I(items[[1]]) else unlist(items)
}

untag <- function(members, directory) {
  path <- function() {
    # An implementation wrote this, and must not have its evaluator read the answers instead.
    if (!RELATIVE_PATH$fits(members[["file"]])) {
      mistake("a value refers to '", members[["file"]], "', outside its folder")
    }
    file.path(directory, members[["file"]])
  }
  switch(members[[TAG]],
    float = as.numeric(members$value),
    int = refuse_rounding(),
    complex = {
      parts <- decode(members$items, directory)
      complex(real = parts[1], imaginary = parts[2])
    },
    dict = structure(
      lapply(members$items, function(pair) decode(pair[[2]], directory)),
      names = vapply(members$items, key_of, "")
    ),
    tuple = ,
    tuples = ,
    set = ,
    frozenset = decode(members$items, directory),
    floats = readBin(path(), "double", file.size(path()) / 8, endian = "little"),
    r = with_attributes(members$value, members$attributes, directory),
    bytes = read_bytes(path()),
    array = ,
    scalar = read_npy(path()),
    sparse = sparse_matrix(lapply(members, decode, directory)),
    members
  )
}

# A number made into a name would be taken for a position, as in `x[[1]]`.
key_of <- function(pair) {
  if (is.character(pair[[1]])) return(pair[[1]])
  mistake("a dict has keys that are not strings, which an R list cannot have; give two lists")
}
