//! The remedies, each with the causes that it relieves. Of equal scores, the earlier one wins.

use crate::advice::lcpi::Category;

/// Some parts of a category, or with none named all of it.
pub(super) type Cause = (Category, &'static [&'static str]);

const L1: Cause = (Category::DataAccesses, &["l1"]);
const CACHES: Cause = (Category::DataAccesses, &["l2", "l3"]);
const MEMORY: Cause = (Category::DataAccesses, &["memory"]);
const DATA_TLB: Cause = (Category::DataTlb, &[]);
const CODE: Cause = (Category::InstructionAccesses, &[]);
const CODE_TLB: Cause = (Category::InstructionTlb, &[]);
const BRANCHES: Cause = (Category::Branches, &[]);
const FAST: Cause = (Category::FloatingPoint, &["fast"]);
const SLOW: Cause = (Category::FloatingPoint, &["slow"]);

pub(super) struct Entry {
    pub title: &'static str,
    pub relieves: &'static [Cause],
    pub before: &'static str,
    pub after: &'static str,
}

pub(super) const CATALOGUE: &[Entry] = &[
    Entry {
        title: "Order the loops so that the innermost one walks along memory",
        relieves: &[MEMORY, DATA_TLB],
        before: "for (x = 0; x < nx; x++)\n  for (y = 0; y < ny; y++)\n    heat += t[y][x];",
        after: "for (y = 0; y < ny; y++)\n  for (x = 0; x < nx; x++)\n    heat += t[y][x];",
    },
    Entry {
        title: "Work in blocks that fit the cache",
        relieves: &[MEMORY, DATA_TLB],
        before: "for (p = 0; p < n; p++)\n  for (q = 0; q < n; q++)\n    f[p] += pull(p, q);",
        after: "for (b = 0; b < n; b += 512)\n  for (p = 0; p < n; p++)\n    \
                for (q = b; q < min(b + 512, n); q++)\n      f[p] += pull(p, q);",
    },
    Entry {
        title: "Fuse loops over the same data, so that it is loaded once",
        relieves: &[CACHES, MEMORY],
        before: "for (c = 0; c < n; c++) v[c] += dt * a[c];\nfor (c = 0; c < n; c++) x[c] += dt * v[c];",
        after: "for (c = 0; c < n; c++) {\n  v[c] += dt * a[c];\n  x[c] += dt * v[c];\n}",
    },
    Entry {
        title: "Swap buffers instead of copying them",
        relieves: &[CACHES, MEMORY],
        before: "step(next, now);\nmemcpy(now, next, bytes);",
        after: "step(next, now);\ndouble *old = now;\nnow = next; next = old;",
    },
    Entry {
        title: "Recompute cheap values instead of storing them",
        relieves: &[CACHES, MEMORY],
        before: "for (c = 0; c < n; c++)\n  e[c] = g * height[c];",
        after: "for (c = 0; c < n; c++)\n  e[c] = g * (bottom + c * dz);",
    },
    Entry {
        title: "Keep the fields that a hot loop reads apart from the others",
        relieves: &[MEMORY],
        before: "struct { double mass, notes[15]; } cell[N];\nfor (c = 0; c < N; c++) m += cell[c].mass;",
        after: "double mass[N], notes[N][15];\nfor (c = 0; c < N; c++) m += mass[c];",
    },
    Entry {
        title: "Use narrower types where their precision is enough",
        relieves: &[MEMORY, DATA_TLB, SLOW],
        before: "double weight[N];\nlong neighbour[N];",
        after: "float weight[N];\nint neighbour[N];",
    },
    Entry {
        title: "Allocate many small objects as one array",
        relieves: &[MEMORY, DATA_TLB],
        before: "for (p = 0; p < n; p++)\n  atom[p] = malloc(sizeof(Atom));",
        after: "Atom *pool = malloc(n * sizeof(Atom));\nfor (p = 0; p < n; p++)\n  atom[p] = &pool[p];",
    },
    Entry {
        title: "Put large arrays on huge pages",
        relieves: &[DATA_TLB],
        before: "grid = malloc(bytes);",
        after: "posix_memalign((void **)&grid, 2 << 20, bytes);\nmadvise(grid, bytes, MADV_HUGEPAGE);",
    },
    Entry {
        title: "Keep a running value in a local variable",
        relieves: &[L1],
        before: "for (k = 0; k < n; k++)\n  flux[c] += w[k] * u[k];",
        after: "double sum = flux[c];\nfor (k = 0; k < n; k++)\n  sum += w[k] * u[k];\nflux[c] = sum;",
    },
    Entry {
        title: "Promise that arrays do not overlap, so that the loop is vectorised",
        relieves: &[L1],
        before: "void damp(double *u, double *d) {\n  for (c = 0; c < N; c++) u[c] *= d[c];\n}",
        after: "void damp(double *restrict u,\n          const double *restrict d) {\n  \
                for (c = 0; c < N; c++) u[c] *= d[c];\n}",
    },
    Entry {
        title: "Compute what does not change before the loop",
        relieves: &[L1, FAST, SLOW],
        before: "for (c = 0; c < n; c++)\n  u[c] *= exp(-run->rate * run->dt);",
        after: "double decay = exp(-run->rate * run->dt);\nfor (c = 0; c < n; c++)\n  u[c] *= decay;",
    },
    Entry {
        title: "Multiply by a reciprocal instead of dividing (the last digit may change)",
        relieves: &[SLOW],
        before: "for (c = 0; c < n; c++)\n  slope[c] = rise[c] / dx;",
        after: "double per_dx = 1 / dx;\nfor (c = 0; c < n; c++)\n  slope[c] = rise[c] * per_dx;",
    },
    Entry {
        title: "Compare squares instead of taking roots",
        relieves: &[SLOW],
        before: "if (sqrt(dx * dx + dy * dy) < reach)\n  pairs++;",
        after: "if (dx * dx + dy * dy < reach * reach)\n  pairs++;",
    },
    Entry {
        title: "Regroup expressions to need fewer operations (the last digit may change)",
        relieves: &[FAST, SLOW],
        before: "cp = c0 + c1*t + c2*t*t + c3*t*t*t;",
        after: "cp = c0 + t * (c1 + t * (c2 + t * c3));",
    },
    Entry {
        title: "Move a test that does not change out of the loop",
        relieves: &[BRANCHES],
        before: "for (c = 0; c < n; c++)\n  if (viscous) f[c] += nu * d[c];",
        after: "if (viscous)\n  for (c = 0; c < n; c++) f[c] += nu * d[c];",
    },
    Entry {
        title: "Replace a branch that depends on data by arithmetic",
        relieves: &[BRANCHES],
        before: "if (v[c] > 0) out += v[c];\nelse in -= v[c];",
        after: "out += fmax(v[c], 0);\nin -= fmin(v[c], 0);",
    },
    Entry {
        title: "Write out short loops of a known length",
        relieves: &[BRANCHES],
        before: "for (d = 0, r2 = 0; d < dims; d++)\n  r2 += r[d] * r[d];",
        after: "/* dims is always 3 */\nr2 = r[0]*r[0] + r[1]*r[1] + r[2]*r[2];",
    },
    Entry {
        title: "Move rarely used code out of the hot loop",
        relieves: &[CODE, CODE_TLB],
        before: "if (rho[c] < 0) {\n  /* 200 lines of repair */\n}",
        after: "__attribute__((cold, noinline))\nvoid repair(int c);\nif (rho[c] < 0) repair(c);",
    },
    Entry {
        title: "Unroll less, so that the loop fits the instruction cache",
        relieves: &[CODE],
        before: "#pragma GCC unroll 64\nfor (c = 0; c < n; c++) react(c);",
        after: "#pragma GCC unroll 2\nfor (c = 0; c < n; c++) react(c);",
    },
    Entry {
        title: "Run one large routine on many items before the next",
        relieves: &[CODE, CODE_TLB],
        before: "for (c = 0; c < n; c++) {\n  chemistry(c);\n  radiation(c);\n}",
        after: "for (c = 0; c < n; c++) chemistry(c);\nfor (c = 0; c < n; c++) radiation(c);",
    },
];
