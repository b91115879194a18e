.logaddexp <- function(x, y) ifelse(x == y, x + log(2), pmax(x, y) + log1p(exp(-abs(x - y))))

# Bessel's I of order 0 or 1, times exp(-|x|). R's own gives zero beyond 1e5, so Hankel's expansion takes over.
.bessel <- function(order, x) {
  size <- abs(x)
  far <- 1
  for (k in 4:1) far <- 1 + far*((2*k - 1)^2 - 4*order)/(8*k*size)
  near <- ifelse(size < 1e-20, (size/2)^order, besselI(pmin(size, 1e4), order, TRUE))
  sign(x)^order*ifelse(size < 1e4, near, far/sqrt(2*pi*size))
}

# Hurwitz's zeta function for s > 1, by the Euler-Maclaurin formula.
.zeta <- function(s, a) {
  total <- 0
  for (k in 0:19) total <- total + (a + k)^-s
  a <- a + 20
  total <- total + a^(1 - s)/(s - 1) + a^-s/2
  term <- s*a^(-s - 1)/2
  for (k in 1:7) {
    total <- total + c(1/6, -1/30, 1/42, -1/30, 5/66, -691/2730, 7/6)[k]*term
    term <- term*(s + 2*k - 1)*(s + 2*k)/((2*k + 1)*(2*k + 2)*a^2)
  }
  total + ifelse(s > 1, 0, NaN)
}

# A derivative of Riemann's zeta function at s > 1. The terms from 40 on are 40^-s g(s); the vectors hold derivatives.
.dzeta <- function(order, s) vapply(s, function(s) {
  if (!isTRUE(s > 1)) return(NaN)
  m <- 0:order
  rest <- 40*(-1)^m*factorial(m)/(s - 1)^(m + 1)
  rising <- as.double(m == 0)
  for (j in 0:7) {
    rest <- rest + rising*c(1/2, 1/12, 0, -1/720, 0, 1/30240, 0, -1/1209600)[j + 1]
    rising <- (rising*(s + j) + c(0, rising)[m + 1]*m)/40
  }
  sum((-log(1:39))^order*(1:39)^-s) + 40^-s*sum(choose(order, m)*(-log(40))^(order - m)*rest)
}, 0)

# One row of results for each parameter point; routine(.F, edges, whole) works at one point.
.pointwise <- function(routine, integrand, inputs, edges, whole) {
  points <- do.call(cbind, c(inputs, edges))
  own <- seq_along(inputs)
  do.call(rbind, lapply(seq_len(nrow(points)), function(i) {
    .F <- function(anchor, offset, ...) do.call(integrand, c(list(anchor, offset), as.list(points[i, own]), ...))
    if (anyNA(points[i, ])) return(rep(NaN, length(.F(NaN, NaN))))
    suppressWarnings(routine(.F, points[i, length(own) + seq_along(edges)], whole))
  }))
}

# The means of the integrand's values over the rows of a design: one row of results for each parameter point.
.average <- function(integrand, inputs, columns) {
  stopifnot(lengths(columns) == length(columns[[1]]))
  points <- do.call(cbind, c(list(0, 0), inputs))
  do.call(rbind, lapply(seq_len(nrow(points)), function(i) {
    vapply(suppressWarnings(do.call(integrand, unname(c(as.list(points[i, ]), lapply(columns, as.double))))), mean, 0)
  }))
}

# For each kernel: the sum of its terms, of their sizes, and of the sizes on the fringe of what doubles reach.
.tally <- function(values, mass, fringe) {
  vapply(c(list(1), values[-1]), function(kernel) {
    terms <- kernel*mass
    terms[which(!is.finite(terms) & mass < 1e-17)] <- 0
    c(sum(terms), sum(abs(terms)), sum(abs(terms[which(fringe)])))
  }, numeric(3))
}

# The results so far and then their errors, and whether more nodes may change them.
.judge <- function(sums, settled, drift, whole) {
  own <- seq_len(ncol(sums)/2)
  errors <- sums[2, -own] + sums[3, own] + drift[own]
  sums <- sums[, own, drop = FALSE]
  settled <- settled[own]
  hopeless <- !is.finite(sums[2, ]) | sums[3, ] > 1e-10*sums[2, ]
  short <- whole && !isTRUE(abs(sums[1, 1] - 1) < 1e-7)
  results <- ifelse(settled & !hopeless, sums[1, ], NaN)
  if (short) results[-1] <- NaN
  list(results = c(results, errors), more = !all(settled | hopeless) || (short && isTRUE(sums[1, 1] < 1)))
}

# The map from the line onto (a, b), exponential or logistic: the nearer end, the offset from it, and dx/dy.
.place <- function(y, a, b) {
  if (is.infinite(a)) return(list(anchor = b, offset = -exp(y), slope = exp(y)))
  if (is.infinite(b)) return(list(anchor = a, offset = exp(y), slope = exp(y)))
  gap <- (b - a)*plogis(-abs(y))
  list(anchor = ifelse(y < 0, a, b), offset = ifelse(y < 0, gap, -gap), slope = gap*plogis(abs(y)))
}

# The y at which the mass on (a, b) is densest, and the width there, from ever finer grids.
.peak <- function(.F, a, b) {
  centre <- 0
  for (step in 8/4^(0:19)) {
    y <- centre + step*(-8:8)
    at <- .place(y, a, b)
    height <- .F(at$anchor, at$offset)[[1]] + log(at$slope)
    height[!is.finite(height)] <- -Inf
    best <- which.max(height)
    centre <- y[best]
    if (!isTRUE(height[best] - min(height[c(max(best - 1, 1), min(best + 1, 17))]) > 1)) break
  }
  list(a = a, b = b, centre = centre, width = min(4*step, 1.5))
}

# The trapezoid rule in t, for y = centre + width sinh(t) on each piece, with the step halved until it settles.
.integrate <- function(.F, edges, whole) {
  knots <- edges[-c(1, length(edges))]
  knots[!is.finite(knots)] <- 0
  ends <- sort(unique(pmin(pmax(c(edges[1], knots, edges[length(edges)]), edges[1]), edges[length(edges)])))
  pieces <- lapply(seq_along(ends[-1]), function(i) .peak(.F, ends[i], ends[i + 1]))
  sums <- matrix(0, 3, length(.F(ends[1], 0)))
  for (level in 5:13) {
    nodes <- (if (level == 5) -32:32 else seq(1 - 2^level, 2^level, by = 2))/2^level
    before <- sums
    sums <- sums/2
    for (piece in pieces) {
      span <- asinh(600/piece$width)
      y <- piece$centre + piece$width*sinh(nodes*span)
      at <- .place(y, piece$a, piece$b)
      values <- .F(at$anchor, at$offset)
      mass <- exp(values[[1]] + log(at$slope))*piece$width*cosh(nodes*span)*span/2^level
      mass[!is.finite(mass) & abs(y - piece$centre) > 5*piece$width] <- 0
      sums <- sums + .tally(values, mass, abs(y) > 500 | (whole & mass < 1e-100))
    }
    rounding <- min(10*abs(sums[1, 1] - 1), 1e-8)*whole*(level > 9)
    change <- abs(sums - before)
    size <- sums[2, ] + 1e-295  # Numbers that nearly underflow have too few digits to settle.
    settled <- change[1, ] <= (1e-10 + rounding)*size & change[2, ] <= 0.01*size
    verdict <- .judge(sums, settled, change[1, ]*(if (level > 9) 1 else 1e-4), whole)
    if (level > 5 && !isTRUE(verdict$more)) break
  }
  verdict$results
}

# A sum over integers, outwards from the mode. The range doubles until what that adds is negligible.
.summate <- function(.F, edges, whole) {
  inside <- function(x) pmin(pmax(x, ceiling(edges[1])), floor(edges[2]))
  mode <- inside(0)
  for (step in 4^(18:0)) {
    x <- inside(mode + step*c(0, -1, 1, -2, 2, -3, 3, -4, 4))
    height <- .F(x, 0)[[1]] + 0*x
    mode <- x[which.max(ifelse(is.finite(height), height, -Inf))]
  }
  sums <- matrix(0, 3, length(.F(mode, 0)))
  for (level in 5:22) {
    right <- seq(2^(level - 1)*(level > 5), 2^level - 1)
    x <- mode + c(right, -1 - right)
    x <- x[x == inside(x)]
    values <- .F(x, 0)
    mass <- exp(values[[1]]) + 0*x
    before <- sums[2, ]
    if (length(x)) sums <- sums + .tally(values, mass, mass < 1e-100 & abs(x - mode) > 32)
    verdict <- .judge(sums, sums[2, ] - before <= 1e-13*sums[2, ], sums[2, ] - before, whole)
    if (level > 5 && (!isTRUE(verdict$more) || !length(x))) break
  }
  verdict$results
}

# The value of a formula in run 0, and the sum of its changes in three runs that disturb its inputs.
.shake <- function(.F, edges, whole) {
  runs <- .F(0:3, 0)[[1]]
  c(runs[1], sum(abs(runs - runs[1])))
}

# The least mean of a function of two unknowns, by damped Newton steps from zero. The kernels are its two slopes,
# its three curvatures, and itself. The minimum takes the place of the slopes.
.solve <- function(.F, edges, whole) {
  at <- c(0, 0)
  step <- c(0, 1e-3)
  least <- Inf
  for (pass in 1:300) {
    trial <- at + step
    size <- sum(abs(trial))
    found <- .integrate(function(anchor, offset) .F(anchor, offset, trial), edges, whole)
    convex <- FALSE
    if (all(is.finite(found[1:7])) && (found[7] <= least + 1e-10*abs(found[7]) || sum(abs(step)) < 1e-6*size)) {
      at <- trial
      least <- found[7]
      volume <- found[4]*found[6] - found[5]^2
      convex <- found[4] > 0 && volume > 0
      inverse <- matrix(c(found[6], -found[5], -found[5], found[4]), 2)/volume
      step <- if (convex) -drop(inverse %*% found[2:3]) else -found[2:3]/sum(abs(found[2:6]))
    } else step <- step/2
    if (isTRUE(sum(abs(step)) > 1e-10*size)) next
    if (!convex || !isTRUE(at[2] > 0)) break
    found[2:3] <- at + step
    found[9:10] <- abs(inverse) %*% found[9:10] + 1e-6*sum(abs(step))
    return(found)
  }
  rep(NaN, 14)
}
