# Writes the documents that describe a dataset, a result and metrics.

# Declares a file. Its size and digest are taken when the manifest is written.
file_entry <- function(path, media_type, representation = NULL) {
  require_shape("the path", path, RELATIVE_PATH)
  require_shape("the media type", media_type, TEXT)
  entry <- list(path = path, media_type = media_type)
  if (!is.null(representation)) {
    representation <- as_object("the representation", representation)
    if (!length(representation)) refuse("a file entry has an empty representation")
    if (is.numeric(representation[["shape"]])) {
      representation$shape <- as.list(unname(representation[["shape"]]))
    }
    fault <- mismatch(representation, REPRESENTATION)
    if (!is.null(fault)) refuse("a representation has ", fault)
    entry$representation <- representation
  }
  structure(entry, class = "metewand_file")
}

write_dataset_manifest <- function(directory, files, manifest = "dataset-manifest.json") {
  files <- inventory(directory, files, manifest)
  document <- list(complete = TRUE, files = files, schema_version = 1L)
  write_manifest(directory, manifest, document)
}

write_result <- function(directory, data, schema = NULL, files = list(), manifest = "result.json") {
  document <- c(envelope(data, schema), list(files = inventory(directory, files, manifest)))
  write_manifest(directory, manifest, document)
}

write_manifest <- function(directory, manifest, document) {
  parts <- strsplit(manifest, "/", fixed = TRUE)[[1]]
  places <- Reduce(file.path, parts, directory, accumulate = TRUE)
  # `Sys.readlink` gives NA for what does not exist, and "" for anything else that is no link.
  if (!all(Sys.readlink(places[-1L]) %in% c("", NA))) {
    refuse("the manifest '", manifest, "' must be reached without a symbolic link")
  }
  write_json(file.path(directory, manifest), document)
  manifest
}

write_metrics <- function(path, data, schema = NULL) write_json(path, envelope(data, schema))

envelope <- function(data, schema) {
  if (!is.null(schema) && !(is_text(schema) && nzchar(schema))) {
    refuse("the schema must be its path in the manifest, not ", deparse(schema, nlines = 1L))
  }
  c(list(data = as_object("the data", data), schema_version = 1L), schema = schema)
}

inventory <- function(directory, files, manifest) {
  require_shape("the manifest", manifest, RELATIVE_PATH)
  if (!length(files)) return(list())
  if (!all(vapply(files, inherits, NA, "metewand_file"))) {
    refuse("the files must be a list of what `file_entry` returns")
  }
  paths <- enc2utf8(vapply(files, `[[`, "", "path", USE.NAMES = FALSE))
  if (repeated <- anyDuplicated(c(manifest, paths))) {
    refuse("'", paths[repeated - 1L], "' is listed twice, or is the manifest itself")
  }
  for (path in paths) require_file(directory, path)
  places <- file.path(directory, paths)
  complete <- function(entry, ...) c(unclass(entry), list(...))
  entries <- Map(complete, unname(files), sha256 = sha256(places), size_bytes = file.size(places))
  entries[order(paths, method = "radix")]
}

# Refuses a `path` that is not a file below `directory`, reached without a link.
require_file <- function(directory, path) {
  require_shape("the path", path, RELATIVE_PATH)
  place <- file.path(normalizePath(directory), path)
  if (!file.exists(place) || dir.exists(place) || normalizePath(place) != place) {
    refuse("'", path, "' must be a regular file, reached without a symbolic link")
  }
}

# R has no SHA-256 of its own. The paths go through a file, since a command's length is limited.
sha256 <- function(paths) {
  listing <- tempfile()
  on.exit(unlink(listing))
  writeBin(path.expand(paths), listing)
  lines <- system2("xargs", c("-0", "sha256sum", "--"), stdin = listing, stdout = TRUE)
  if (length(lines) != length(paths)) refuse("`sha256sum` failed; it must be on the PATH")
  sub(r"(^\\?([0-9a-f]{64}).*)", r"(\1)", lines, useBytes = TRUE)
}
