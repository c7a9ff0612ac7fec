# Reads arrays with unusual and with damaged headers.

sdk <- new.env(parent = baseenv())
sys.source(file.path(Sys.getenv("METEWAND_R_SDK"), "R", "loading.R"), sdk)
sdk$load_part("protocol")
sdk$load_part("functions")

read <- function(text, version = 1:0, size = nchar(text, "bytes"), body = as.raw(1:4)) {
  path <- tempfile()
  start <- c(sdk$NPY_MAGIC, as.raw(c(version, size, 0)))
  writeBin(c(start, charToRaw(text), body), path)
  tryCatch(sdk$read_npy(path), metewand_failure = conditionMessage)
}
header <- function(type = "'|u1'", order = "True", shape = "(2, 2)") {
  sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }  \n", type, order, shape)
}

stopifnot(
  identical(read(header()), matrix(1:4, 2)),
  identical(read(header(shape = "(4, )")), 1:4),
  identical(read(header(shape = "()")), 1L),
  identical(read("{'shape':(2,2,),'fortran_order':False,'descr':'<i1'}"), rbind(1:2, 3:4)),
  grepl("header", read(header(order = "Tru"))),
  grepl("header", read(header(order = "Tru\xe9"))),
  grepl("header", read(header(shape = "(2,, 2)"))),
  grepl("header", read(header(shape = "(2 2)"))),
  grepl("header", read(sub("'shape': (2, 2)", "'descr': '|u1'", header(), fixed = TRUE))),
  grepl("header", read(header(), size = nchar(header()) + 2L, body = raw(8))),
  grepl("not numbers", read(header("[('a', '<f8')]"))),
  grepl("not numbers", read(header("'<M8[ns]'"))),
  grepl("unknown type i3", read(header("'<i3'"))),
  grepl("unknown type b2", read(header("'|b2'"))),
  grepl("no .npy file", read(header(), version = c(4, 0))),
  grepl("cut short", read(header(), size = 255)),
  grepl("cut short", read(header(shape = "(1000000000000,)"))),
  grepl("dimension", read(header(shape = "(0, 4294967296)")))
)
