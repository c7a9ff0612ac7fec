# Writes JSON in the canonical form of RFC 8785.

EMPTY_OBJECT <- structure(list(), names = character())

# A named list is an object. An unnamed list or a vector is an array, but a vector of length one
# is a scalar unless it is wrapped in `I()` or `array()`.
canonical_json <- function(value) canonical_text(value, MAX_DEPTH)

# A value that has no canonical form leaves the file untouched.
write_json <- function(path, value) write_text(path, canonical_json(value))

write_text <- function(path, text) {
  bytes <- charToRaw(text)
  writeBin(bytes, path)
}

is_scalar <- function(value) length(value) == 1L && is.null(dim(value)) && !inherits(value, "AsIs")

canonical_text <- function(value, room) {
  if (is.null(value)) return("null")
  if (is.atomic(value) && is_scalar(value)) return(canonical_atoms(value))
  if (!room) too_deep()
  if (!is.list(value)) return(json_array(canonical_atoms(value)))
  items <- vapply(value, canonical_text, "", room - 1L, USE.NAMES = FALSE)
  keys <- names(value)
  if (is.null(keys)) return(json_array(items))
  check_keys(keys)
  places <- key_order(keys)
  json_object(keys[places], items[places])
}

json_array <- function(items) paste0("[", paste(items, collapse = ","), "]")

json_object <- function(keys, items) {
  if (!length(keys)) return("{}")
  paste0("{", paste0(json_strings(keys), ":", items, collapse = ","), "}")
}

canonical_atoms <- function(values) {
  is_plain <- length(dim(values)) < 2L && all(oldClass(values) == "AsIs")
  if (is_plain && is.numeric(values)) return(canonical_numbers(as.double(values)))
  if (is_plain && is.character(values)) return(json_strings(values))
  if (is_plain && is.logical(values) && !anyNA(values)) return(c("false", "true")[values + 1L])
  json_error(
    "unrepresentable_value",
    describe_value(values), " is not JSON; give lists, or vectors without NA"
  )
}

json_strings <- function(strings) {
  if (anyNA(strings)) json_error("unrepresentable_value", "NA is not JSON; give NULL instead")
  special <- grepl(r"([^ !#-\[\]-~])", strings, perl = TRUE, useBytes = TRUE)
  if (any(special)) strings[special] <- vapply(strings[special], escaped, "")
  paste0("\"", strings, "\"", recycle0 = TRUE)
}

ESCAPES <- local({
  escapes <- c(sprintf("\\u%04x", 0:31), intToUtf8(32:92, multiple = TRUE))
  escapes[c(8, 9, 10, 12, 13, 34, 92) + 1] <- paste0("\\", c("b", "t", "n", "f", "r", "\"", "\\"))
  escapes
})

escaped <- function(string) {
  points <- code_points(string)
  characters <- intToUtf8(points, multiple = TRUE)
  listed <- points < length(ESCAPES)
  characters[listed] <- ESCAPES[points[listed] + 1L]
  paste(characters, collapse = "")
}

code_points <- function(string) {
  if (Encoding(string) == "latin1") string <- enc2utf8(string)
  # The dot keeps the part after a final NUL from being dropped.
  dotted <- rawToChar(c(charToRaw(string), charToRaw(".")))
  parts <- strsplit(dotted, NUL, fixed = TRUE, useBytes = TRUE)[[1]]
  if (!all(validUTF8(parts))) json_error("invalid_utf8", "a string is not valid UTF-8")
  points <- unlist(lapply(parts, function(part) c(utf8ToInt(part), 0L)))
  points[seq_len(length(points) - 2L)]
}

# By UTF-16 code units, whatever the locale.
key_order <- function(keys) {
  if (length(keys) < 2L) return(seq_along(keys))
  if (any(grepl("[^ -~]", keys, perl = TRUE, useBytes = TRUE))) {
    keys <- vapply(keys, function(key) {
      points <- code_points(key)
      after_surrogates <- points >= 0xe000 & points <= 0xffff
      paste(sprintf("%06x", points + after_surrogates * 0x110000L), collapse = "")
    }, "")
  }
  order(keys, method = "radix")
}

canonical_numbers <- function(numbers) {
  check_numbers(numbers)
  texts <- sprintf("%.0f", numbers + 0)
  fractional <- numbers != trunc(numbers)
  if (any(fractional)) texts[fractional] <- fractions(numbers[fractional])
  texts
}

# As ECMAScript spells them: with an exponent only below 1e-6.
fractions <- function(numbers) {
  scientific <- shortest(abs(numbers))
  digits <- gsub(r"(\.|0*e.*)", "", scientific, perl = TRUE)
  exponent <- as.integer(sub(".*e", "", scientific, perl = TRUE))
  is_tiny <- exponent < -6L
  zeros <- strrep("0", (exponent < 0L & !is_tiny) * -exponent)
  digits <- paste0(zeros, digits)
  whole <- 1L + (exponent > 0L) * exponent
  paste0(
    c("", "-")[1L + (numbers < 0)], substr(digits, 1L, whole),
    c("", ".")[1L + (nchar(digits) > 1L)], substring(digits, whole + 1L),
    ifelse(is_tiny, paste0("e", exponent), "")
  )
}

# The fewest digits that read back as each number, perhaps padded with zeros. `as.numeric` cannot
# be the judge of that, since it does not always round correctly.
shortest <- function(numbers) {
  texts <- sprintf("%.16e", numbers)
  open <- seq_along(numbers)
  try_spelling <- function(candidates) {
    fits <- unlist(lenient_parse(json_array(candidates))) == numbers[open]
    texts[open[fits]] <<- candidates[fits]
    open <<- open[!fits]
  }
  for (decimals in if (min(numbers) < .Machine$double.xmin) 0:15 else 14:15) {
    if (length(open)) try_spelling(sprintf("%.*e", decimals, numbers[open]))
  }
  # Above a power of two the gaps are twice as wide, so the next spelling up may still fit.
  open <- open[log2(numbers[open]) %% 1 == 0]
  if (length(open)) {
    candidates <- sprintf("%.15e", numbers[open])
    substr(candidates, 17L, 17L) <- chartr("012345678", "123456789", substr(candidates, 17L, 17L))
    try_spelling(candidates)
  }
  texts
}
