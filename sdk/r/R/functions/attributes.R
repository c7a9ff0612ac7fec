# Carries names, levels and classes from one R function to another. Python gets the bare value.

KEPT_ATTRIBUTES <- c("names", "dim", "dimnames", "levels", "class", "row.names", "tsp")

# The attributes as JSON, or NULL if the value comes back the same without them.
attributes_text <- function(value) {
  if (is.null(attributes(value)) && !is.list(value)) return(NULL)
  kept <- if (isS4(value)) {
    if (length(unlist(dimnames(value)))) list(dimnames = dimnames(value))
  } else {
    attributes(value)[intersect(KEPT_ATTRIBUTES, names(attributes(value)))]
  }
  kept$class <- if (length(classes <- setdiff(kept[["class"]], "AsIs"))) classes
  is_list <- typeof(value) == "list"
  implied <- if (is_list) "names" else if (length(dim(value)) > 1L) "dim"
  # A bare list of scalars would come back as a vector.
  may_collapse <- is_list && length(value) && is.null(names(value)) && all(lengths(value) == 1L)
  if (!may_collapse && all(names(kept) %in% implied)) return(NULL)
  if (is.data.frame(value)) kept$row.names <- .row_names_info(value, 0L)
  json_object(names(kept), vapply(kept, attribute_text, ""))
}

attribute_text <- function(value) {
  if (is.null(value)) return("null")
  if (is.list(value)) {
    items <- vapply(value, attribute_text, "")
    if (are_distinct_names(names(value))) return(json_object(names(value), items))
    return(json_array(items))
  }
  items <- rep("null", length(value))
  known <- value[!is.na(value)]
  items[!is.na(value)] <- if (is.character(value)) json_strings(known) else sprintf("%.17g", known)
  json_array(items)
}

# `encoded` is the value as parsed, and `kept` its parsed attributes.
with_attributes <- function(encoded, kept, directory) {
  is_list <- is.list(encoded) && is.null(names(encoded))
  value <- if (is_list) lapply(encoded, decode, directory) else decode(encoded, directory)
  as_attribute <- function(items) unlist(replace(items, lengths(items) == 0L, NA))
  dimnames <- lapply(kept[["dimnames"]], as_attribute)
  if (isS4(value)) return(`dimnames<-`(value, dimnames))
  kept <- lapply(kept[intersect(setdiff(KEPT_ATTRIBUTES, "dimnames"), names(kept))], as_attribute)
  if ("factor" %in% kept[["class"]]) value <- match(value, kept$levels <- as.character(kept$levels))
  if ("data.frame" %in% kept[["class"]]) {
    value <- lapply(value, function(column) `oldClass<-`(column, setdiff(oldClass(column), "AsIs")))
    if (is.null(kept$row.names)) kept$row.names <- integer()
  }
  if (is.null(kept[["dim"]])) kept$dim <- dim(value)
  attributes(value) <- c(kept, if (length(dimnames)) list(dimnames = dimnames))
  value
}
