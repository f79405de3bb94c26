"""What the helper says of a source."""

import subprocess

import cbor2
import pytest

from support.harness import BUILD

WHEN = ["never", "unknown", "aliased", "some", "every"]
KINDS = ["unknown", "value", "buffer", "local", "image", "sampler", "pipe", "queue"]
FEATURES = ["barriers", "collectives", "local_memory", "global_id", "global_size", "group_ids",
            "local_ids", "prints", "program_variables", "stored_pointers"]
DEVICE = {"version": 300, "c_version": 120, "features": None, "address_bits": 64, "images": True,
          "extensions": ["cl_khr_fp64", "cl_intel_subgroups"]}


def source(text, options="", headers=None, folder="/app", **device):
    return {"text": text, "options": options, "directory": folder, "device": {**DEVICE, **device},
            "headers": [{"path": path, "contents": it} for path, it in (headers or {}).items()]}


def facts(*arguments, linked=(), **options):
    request = {"task": "facts", "source": source(*arguments, **options), "linked": linked}
    return cbor2.loads(subprocess.check_output([BUILD / "lib/clwhy-kernel"],
                                               input=cbor2.dumps(request), timeout=60))


def kernel(*arguments, **options):
    found = facts(*arguments, **options)
    assert not found["failure"]
    return found["kernels"]["k"]


def uses(parameter):
    """Such as "reads some, writes every"."""
    return ", ".join(f"{what} {WHEN[parameter[what]['when']]}"
                     for what in ("reads", "writes", "atomics") if parameter[what]["when"])


def features(found):
    return {name: WHEN[use["when"]] for name, use in zip(FEATURES, found["features"])
            if use["when"]}


HELPERS = """
typedef struct { global int *from, *to; } Pair;
void put(global int* p, int v) { *p = v; }
int take(global int* p) { return *p; }
global int* next(global int* p) { return p + 1; }
void aim(global int** p, global int* at) { *p = at; }
void copy(Pair* pair) { *pair->to = *pair->from; }
Pair pair_of(global int* from, global int* to) { Pair made = {from, to}; return made; }
"""
READ, WRITE = "reads every", "writes every"
UNKNOWN = "reads unknown, writes unknown, atomics unknown"


@pytest.mark.parametrize("body, of_a, of_b", [
    ("a[n] = b[n];", WRITE, READ),
    ("a[n] += *(b + n);", f"{READ}, {WRITE}", READ),
    ("n[a]++; n = sizeof(b[0] = 1) + (b != 0);", f"{READ}, {WRITE}", ""),
    ("vstore4(vload4(n, b), n, a);", WRITE, READ),
    ("((global int4*)a)[n].y = ((global int2*)b)->x;", WRITE, READ),
    ("*(global float*)a = as_float(b[n]);", WRITE, READ),
    ("frexp(1.0f, a); prefetch(b, 4);", WRITE, ""),
    ("local int t[4]; async_work_group_copy(t, b, 4, 0); async_work_group_copy(a, t, 4, 0);",
     WRITE, READ),
    ("intel_sub_group_block_write((global uint*)a, intel_sub_group_block_read((global uint*)b));",
     WRITE, READ),
    ("atomic_add(a, 1); int atom_pos = b[0]; /* atomic_inc(b) */", "atomics every", READ),
    ("put(next(a), take(b));", WRITE, READ),
    ("global int* p; aim(&p, a); *p = 1;", WRITE, ""),
    ("Pair pair; pair.from = b; pair.to = a; copy(&pair);", WRITE, READ),
    ("*pair_of(b, a).to = 1;", WRITE, ""),
    ("union { global int* p; size_t i; } u; u.p = a; *(global int*)u.i = 1;", WRITE, ""),
    ("*(global int*)(((size_t)a + 3) & ~3) = 1;", WRITE, ""),
    ("global int* p = b; n = *p; p = a; *p = n;", WRITE, READ),
    ("*(n ? a : b) = 1;", "writes aliased", "writes aliased"),
    ("global int* both[2] = {a, b}; *both[n] = 1;", "writes aliased", "writes aliased"),
    ("while (n--) { *a = 1; global int* t = a; a = b; b = t; }", "writes some", "writes aliased"),
    ("if (n) *a = 1; else put(a, 2); if (n) *b = 1;", WRITE, "writes some"),
    ("if (n) return; *a = n && *b;", "writes some", "reads some"),
    ("if (0) *b = 1;\n#if UINT_MAX > 65535\n*a = 1;\n#endif\n", WRITE, ""),
    ("void unseen(global int*); unseen(a); n = *b;", UNKNOWN, READ),
    ('__asm__("st.global.u32 [%0], 1;" :: "l"(a)); n = *b;', UNKNOWN, READ),
    ("*a = 1; *b = no such thing;", UNKNOWN, UNKNOWN),
])
def test_follows_pointers(body, of_a, of_b):
    a, b, _ = kernel(HELPERS + "kernel void k(global int* a, global int* b, int n) {" + body + "}")[
        "parameters"]
    assert (uses(a), uses(b)) == (of_a, of_b)


def test_tells_an_input_from_a_result_that_is_read_back():
    found = kernel("""kernel void k(global int* sum, global int* scratch, int n) {
      for (int i = 0; i < n; i++) scratch[i] = 1;
      for (int i = 0; i < n; i++) *sum = *sum + *scratch; }""")
    assert [WHEN[it["reads_first"]["when"]] for it in found["parameters"][:2]] == ["some", "never"]


def test_gives_real_types_and_layouts():
    found = kernel("""typedef REAL real; typedef global const real* input;
      typedef struct { char tag; float3 at; short list[3]; } Body;
      kernel void k(input x, constant Body* bodies, local unsigned* t, real a,
                    write_only image3d_t out, image2d_t in, sampler_t s) {
        write_imagef(out, (int4)0, read_imagef(in, s, (int2)0) * get_image_width(out)); }""",
                   '-cl-std=CL2.0 -D "REAL=double"')["parameters"]
    assert [(KINDS[it["kind"]], it["type"]["name"], it["type"]["number"], it["type"]["size"],
             it["writable"]) for it in found] == [
        ("buffer", "real", "double", 8, False), ("buffer", "Body", "", 48, False),
        ("local", "uint", "uint", 4, True), ("value", "real", "double", 8, True),
        ("image", "image3d_t", "", 0, True), ("image", "image2d_t", "", 0, False),
        ("sampler", "sampler_t", "", 0, True)]
    fields = found[1]["type"]["fields"]
    assert [(it["name"], it["offset"], it["type"]["size"]) for it in fields] == [
        ("tag", 0, 1), ("at", 16, 16), ("list", 32, 6)]
    assert (uses(found[4]), uses(found[5])) == (WRITE, READ)


def test_finds_features_in_what_it_calls_and_nowhere_else():
    assert features(kernel("""void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }
      kernel void other(void) { printf("%d", get_group_id(0)); }
      kernel void k(global int* a) { if (get_global_id(0) < get_global_size(0)) wait(); }""")) == {
        "barriers": "some", "global_id": "every", "global_size": "every"}


def test_sees_memory_that_is_no_argument():
    assert features(kernel("""global int count; struct Node { global int* data; };
      kernel void k(global struct Node* node) { *node->data = count; }""", "-cl-std=CL2.0")) == {
        "program_variables": "every", "stored_pointers": "every"}


def test_places_uses_in_headers_and_macros():
    found = facts('#include "put.h"\n#line 40 "made.cl"\n#define SET(x) x = 1\n'
                  "kernel void k(global int* a) {\r\n  SET(a[0]); put(a); }", "-I lib",
                  {"/app/lib/put.h": "\nvoid put(global int* p) { *p = 1; }", "/app/other.h": ""})
    assert [(it["header"], it["line"], it["column"])
            for it in found["kernels"]["k"]["parameters"][0]["writes"]["where"]] == [
        ("", 5, 7), ("lib/put.h", 2, 27)]
    assert found["headers"] == ["lib/put.h"]
    assert [(it["from"]["line"], it["file"], it["line"]) for it in found["line_directives"]] == [
        (3, "made.cl", 40)]


def test_finds_headers_by_their_names_on_windows():
    headers = {"/C:/inc/sub/a.h": '#include "..\\b.h"', "/C:/inc/b.h": "#include <c.h>",
               "/D:/my lib/c.h": "void put(global int* p) { *p = 1; }"}
    found = kernel('#include "sub\\a.h"\nkernel void k(global int* a) { put(a); }',
                   r'-I ..\inc -I "d:\my lib"', headers, folder="/C:/work")
    assert uses(found["parameters"][0]) == "writes every"


def test_reads_no_file_of_this_machine(tmp_path):
    (tmp_path / "real.h").write_text("")
    assert "file not found" in facts(f'#include "{tmp_path}/real.h"')["failure"]


@pytest.mark.parametrize("device, size", [
    ({}, 8), ({"extensions": []}, 4), ({"version": 110}, 4), ({"extensions": None}, 0)])
def test_takes_the_devices_macros(device, size):
    assert kernel("""#if defined(cl_khr_fp64) && __OPENCL_VERSION__ >= 120
      typedef double real;
      #else
      typedef float real;
      #endif
      kernel void k(real a) {}""", **device)["parameters"][0]["type"]["size"] == size


@pytest.mark.parametrize("condition", [
    "ifdef __AMD__", "if __NV_CL_C_VERSION >= 120", "if defined(__A__) && defined(__B__)",
    "ifndef __clang__", "if VENDOR == 3", "if __OPENCL_C_VERSION__ >= 200",
    "if " + " || ".join(f"defined(__GPU{i}__)" for i in range(12))])
def test_a_vendors_branch_spoils_only_what_it_touches(condition):
    found = kernel(f"""#define VENDOR __VENDOR__
      kernel void k(global float* a, global float* b, global float* c) {{
      #{condition}
        *a = __builtin_amdgcn_rcpf(*b); *c = 0;
      #else
        *a = 1 / *b;
      #endif
      }}""")
    assert [uses(it) for it in found["parameters"]] == [WRITE, READ, "writes unknown"]
    assert "only the driver knows" in found["doubt"]


def test_include_guards_options_and_errors_settle_a_macro():
    found = kernel("""#ifndef __KERNELS_CL__
      #define __KERNELS_CL__
      #ifdef __WIDE__
      typedef long number;
      #endif
      #ifndef __AMD__
      #error for AMD only
      #else
      kernel void k(global number* a) { *a = BLOCK; }
      #endif
      #endif""", "-D__WIDE__ -DBLOCK=4 -DUNUSED")
    assert (found["doubt"], uses(found["parameters"][0]), found["macros"]) == ("", WRITE, ["BLOCK"])


def test_an_error_spoils_only_the_kernels_that_reach_it():
    found = facts("""void bad(global int* p) { *p = nonsense; }
      kernel void good(global int* a) { *a = 1; }
      kernel void k(global int* a, global int* b) { bad(a); *b = 1; }""")["kernels"]
    assert uses(found["good"]["parameters"][0]) == WRITE
    assert [uses(it) for it in found["k"]["parameters"]] == [UNKNOWN, WRITE]
    assert "line 1: use of undeclared identifier 'nonsense'" in found["k"]["doubt"]
    assert "unknown type name" in facts("kernel void k(nonsense a) {}")["failure"]


def test_follows_calls_into_linked_sources():
    a, b = kernel("void copy(global int*, global int*);\n"
                  "kernel void k(global int* a, global int* b) { copy(a, b); }",
                  linked=[source("void copy(global int* p, global int* q) { TO = *q; }",
                                 "-DTO=*p")])["parameters"]
    assert (uses(a), uses(b), a["writes"]["where"][0]["unit"]) == (WRITE, READ, 1)


def test_deep_calls_do_not_take_exponential_time():
    text = "void f0(int* p) { barrier(0); }" + "".join(
        f"void f{i + 1}(int* p) {{ f{i}(p); f{i}(p); }}" for i in range(40))
    found = kernel(text + "kernel void k(global int* a) { int x; f40(&x); *a = x; }")
    assert (uses(found["parameters"][0]), features(found)) == (WRITE, {"barriers": "every"})


@pytest.mark.parametrize("body, roles", [
    ("*out = n;", ""),
    ("*out = 2 * (long)(n);", "as_number as_factor"),
    ("int copy; copy = -n; *out = copy < 3;", "as_number"),
    ("*out = TWICE(n);", "as_number as_factor"),
    ("*out = low(n);", "as_bits"),
    ("*out = as_float((n));", "as_bits"),
    ("union { int i; float f; } u; u.i = n; *out = u.f;", "as_bits"),
    ("*out = mad24(n, 2, 3);", "as_number as_factor"),
    ("{ int n = 1; *out = n & 1; } *out += n;", "as_number"),
    ("*out = n ? 2 * *out : 1;", ""),
])
def test_a_number_is_followed_to_what_uses_it(body, roles):
    found = kernel("#define TWICE(x) ((x) * 2)\nint low(int x) { return x & 255; }\n"
                   f"kernel void k(global int* out, int n) {{ {body} }}")
    assert {it for it, has in found["parameters"][1]["roles"].items() if has} == set(roles.split())
