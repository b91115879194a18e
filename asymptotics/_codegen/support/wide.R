# A wide number x is (x[1] + x[2]/B + ... + x[11]/B^10 +- x[13]) B^x[12], for B = 2^24 and whole limbs x[1:11].
.wide_nan <- function() c(numeric(12), NaN)

# Some number between -1 and 1.
.wide_fuzz <- function() c(numeric(12), 1)

.wide_places <- 16777216^-(0:25)

# The wide number of 26 limbs, the first two of them zero: carry, keep the leading 11, and count the rest as error.
.wide_carried <- function(limb, exponent, error) {
  if (!is.finite(error)) return(.wide_nan())
  for (pass in 1:2) {
    carry <- floor(limb/16777216 + 0.5)
    limb <- limb - carry*16777216 + c(carry[-1], 0)
  }
  first <- min(match(TRUE, limb != 0) - 1, floor(-log2(error)/24), na.rm = TRUE)
  if (first == Inf) return(c(numeric(11), -1e15, 0))
  limb <- c(numeric(max(-first, 0)), limb, numeric(37))[max(min(first, 26), 0) + 1:37]
  c(limb[1:11], exponent - first, error*16777216^first + sum(abs(limb[12:37])*.wide_places)/16777216^11)
}

.wide <- function(x) {
  if (!is.finite(x)) return(.wide_nan())
  if (x != 0 && x == floor(x) && abs(x) <= 8388608) return(c(x, numeric(12)))
  exponent <- if (x == 0) 0 else floor(log2(abs(x))/24)
  x <- x/4096^exponent/4096^exponent
  limb <- numeric(26)
  for (i in 3:8) x <- (x - (limb[i] <- round(x)))*16777216
  .wide_carried(limb, exponent + 2, 0)
}

.wide_lead <- function(x) sum(x[1:4]*.wide_places[1:4]) + 0*x[13]

.wide_double <- function(x) .wide_lead(x)*4096^x[12]*4096^x[12]

.wide_error <- function(x) .wide(x[13]) + c(numeric(11), x[12], 0)

.wide_rough_log <- function(x) .wide(log(.wide_lead(x)) + x[12]*log(16777216))

.wide_neg <- function(x) c(-x[1:11], x[12:13])

.wide_add <- function(x, y) {
  if (x[12] < y[12]) return(.wide_add(y, x))
  shift <- min(x[12] - y[12], 13)
  limb <- c(0, 0, x[1:11], numeric(13)) + c(numeric(2 + shift), y[1:11], numeric(13 - shift))
  .wide_carried(limb, x[12] + 2, (x[13] + y[13]/16777216^shift)/2^48)
}

.wide_sub <- function(x, y) .wide_add(x, .wide_neg(y))

.wide_less <- function(x, y) isTRUE(.wide_lead(.wide_sub(x, y)) < 0)

.wide_mul <- function(x, y) {
  error <- abs(.wide_lead(x))*y[13] + x[13]*(abs(.wide_lead(y)) + y[13])
  # Recycling 27 numbers down columns of 26 moves each column one place further down.
  shifted <- rep_len(c(0, 0, y[1:11], numeric(14)), 286)
  dim(shifted) <- c(26, 11)
  .wide_carried(c(shifted %*% x[1:11]), x[12] + y[12] + 2, error/2^48)
}

# The reciprocal in doubles, and the series of 1/(1 - rest).
.wide_div <- function(x, y) {
  if (!isTRUE(abs(.wide_lead(y)) > 2*y[13])) return(.wide_nan())
  start <- .wide(1/.wide_lead(y)) - c(numeric(11), y[12], 0)
  rest <- .wide_sub(.wide(1), .wide_mul(y, start))
  total <- 2*.wide_fuzz()
  for (k in 1:5) total <- .wide_add(.wide(1), .wide_mul(rest, total))
  .wide_mul(.wide_mul(x, start), total)
}

# The last of a list of sums of products. The leaves are numbered from 2, and each sum takes the next number.
# A code is the number of a factor, with a minus sign if that ends its term. 0 ends a sum, and 1 also inverts it.
.wide_table <- function(codes, leaves) {
  known <- c(list(NULL), leaves)
  total <- term <- NULL
  for (code in codes) {
    if (code == 0 || code == 1) {
      known[[length(known) + 1]] <- if (code) .wide_div(.wide(1), total) else total
      total <- NULL
      next
    }
    term <- if (is.null(term)) known[[abs(code)]] else .wide_mul(term, known[[abs(code)]])
    if (code > 0) next
    total <- if (is.null(total)) term else .wide_add(total, term)
    term <- NULL
  }
  known[[length(known)]]
}
