# Reads JSON as strictly as the protocol demands. jsonlite does the parsing, but on its own it
# accepts comments, repeated keys, lone surrogates and numbers of any size.

MAX_SAFE_INTEGER <- 2^53 - 1
MAX_DEPTH <- 100L

# An R string cannot hold U+0000, so these two bytes stand for it. No valid UTF-8 has them.
NUL <- rawToChar(as.raw(c(0xc0, 0x80)))

lenient_parse <- jsonlite::parse_json

# The value of a text that the host wrote or has verified. Whole numbers may be integers.
from_json <- function(text) {
  if (grepl("\\u0000", text, fixed = TRUE, useBytes = TRUE)) {
    text <- gsub(r"(\\\\(*SKIP)(*FAIL)|\\u0000)", NUL, text, perl = TRUE, useBytes = TRUE)
  }
  Encoding(text) <- "UTF-8"
  lenient_parse(text)
}

# Objects become named lists, arrays unnamed lists, and numbers doubles.
parse_json <- function(bytes_or_text) {
  text <- checked_text(bytes_or_text)
  check_structure(gsub(r"("(?:[^"\\]++|\\.)*+")", "", text, perl = TRUE, useBytes = TRUE))
  read <- function(text) tryCatch(from_json(text), error = function(why) malformed(describe(why)))
  # jsonlite quotes the text in an error and uses that as a C format, where a `%` can crash R.
  if (grepl("%", text, fixed = TRUE, useBytes = TRUE)) {
    read(gsub("%", "_", text, fixed = TRUE, useBytes = TRUE))
  }
  value <- read(text)
  paired <- r"(\\u[dD][89abAB]..\\u[dD][c-fC-F]..)"
  lone <- paste0(r"((?:\\\\|)", paired, r"()(*SKIP)(*FAIL)|\\u[dD][89a-fA-F])")
  if (grepl(lone, text, perl = TRUE, useBytes = TRUE)) {
    json_error("lone_surrogate", "a string holds half of a surrogate pair")
  }
  within_domain(value)
}

read_json <- function(path) parse_json(read_bytes(path))

read_bytes <- function(path) {
  size <- file.size(path)
  if (is.na(size)) refuse("there is no file ", path)
  readBin(path, "raw", size)
}

checked_text <- function(source) {
  bytes <- if (is.raw(source)) source else charToRaw(enc2utf8(source))
  has_nul <- bytes == as.raw(0)
  text <- rawToChar(bytes[!has_nul])
  if (!validUTF8(text)) json_error("invalid_utf8", "the text is not UTF-8")
  if (identical(bytes[1:3], as.raw(c(0xef, 0xbb, 0xbf)))) {
    json_error("byte_order_mark", "the text starts with a byte-order mark")
  }
  if (any(has_nul)) malformed("it holds a zero byte")
  text
}

# `bare` is the text without its strings.
check_structure <- function(bare) {
  if (grepl("NaN|Infinity", bare, perl = TRUE, useBytes = TRUE)) non_finite()
  if (grepl("[^][{}:, \t\r\n0-9.+Eaeflnrstu-]", bare, perl = TRUE, useBytes = TRUE)) {
    malformed("it has a stray character or an open string")
  }
  bytes <- as.integer(charToRaw(bare))
  depths <- cumsum((bytes == 0x5b | bytes == 0x7b) - (bytes == 0x5d | bytes == 0x7d))
  if (any(depths > MAX_DEPTH)) too_deep()
}

within_domain <- function(value) {
  if (is.numeric(value)) {
    check_numbers(value)
    # Adding also turns a negative zero into zero.
    return(value + 0)
  }
  if (!is.list(value)) return(value)
  check_keys(names(value))
  lapply(value, within_domain)
}

check_numbers <- function(numbers) {
  if (!all(is.finite(numbers))) non_finite()
  if (any(abs(numbers) > MAX_SAFE_INTEGER)) {
    json_error("unsafe_integer", "a number is an integer beyond 2^53 - 1 in magnitude")
  }
}

check_keys <- function(keys) {
  if (length(keys) > 1L && (repeated <- anyDuplicated.default(keys))) {
    json_error("duplicate_keys", "the key '", keys[repeated], "' appears twice in one object")
  }
}

malformed <- function(why) json_error("malformed_json", "the text is not JSON: ", why)
non_finite <- function() json_error("non_finite_number", "a number is not finite")
too_deep <- function() json_error("too_deep", "lists nest more than ", MAX_DEPTH, " deep")
