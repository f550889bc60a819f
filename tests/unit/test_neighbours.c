#include "tests/unit/unit.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/neighbours.h"

static const char *const folder[][2] = {
    {"k.cu", "#include \"inc/a.h\"\n"},
    {"inc/a.h", "#include \"b.h\"\n#include \"../top.h\"\n#include \"../../out.h\"\n"},
    {"inc/b.h", "#include \"a.h\"\n"},
    {"top.h", ""},
    {"src/deep/s.cu", ""},
    {"src/t.cu", "#include <b.h>\n"},
    {"helper.py", "from pkg.sub import thing\n"},
    {"pkg/__init__.py", "from . import inner\n"},
    {"pkg/inner.py", ""},
    {"pkg/sub/thing.py", "from ..other import x\n"},
    {"pkg/other.py", ""},
    {"one.py", ""},
    {"two.py", ""},
    {"__init__.py", ""},
    {"lib/far.py", ""},
    {"triton.py", ""},
    {"vector", ""},
    {".secret.h", ""},
    {"data.json", ""},
    {"op.h", "void launch(int n);\n"},
    {"op.cu", "static int cdiv(int a) { return a; }\nvoid launch(int n) { if (n) {} }\n"},
    {"demo.h", ""},
    {"demo.cu", "int main() {}\n"},
};

static struct str read_file(void *context, const char *path)
{
    (void)context;
    assert_true(bundle_path_is_safe(str_of(path)));
    for (size_t i = 0; i < COUNT_OF(folder); i++)
        if (strcmp(folder[i][0], path) == 0)
            return str_of(folder[i][1]);
    return (struct str){0};
}

static void assert_brings(const char *path, const char *text, const char *expected)
{
    struct arena arena = {0};
    struct bundle bundle = {0};
    struct buf names = {0};
    assert_true(neighbours_gather(&arena, &(struct neighbourhood){read_file, NULL, path},
                                  str_of(text), &bundle));
    VEC_EACH (file, &bundle)
        buf_printf(&names, "%s%s", names.len ? " " : "", file->path);
    assert_string_equal(names.data, expected);
    buf_release(&names);
    arena_release(&arena);
}

TEST(includes_are_followed_within_the_folder)
{
    assert_brings("/w/m.cu", "# include \"k.cu\"\r\n", "m.cu k.cu inc/a.h inc/b.h top.h");
    assert_brings("/w/m.cu", "\xef\xbb\xbf#include <top.h>\n#include <vector>\n", "m.cu top.h");
    assert_brings("/w/m.cu", "#include \"/w/top.h\"\n#include \"/x/op.h\"", "m.cu top.h");
    assert_brings("/w/m.cu", "#include \"../w/top.h\"\n#include \".secret.h\"", "m.cu");
    assert_brings("m.cu", "// #include \"top.h\"\nputs(\"#include <op.h>\"); f(\"k.cu\");", "m.cu");
}

TEST(a_header_brings_its_source_unless_that_is_a_rival)
{
    assert_brings("m.cpp", "#include \"op.h\"\nint cdiv(int a) { if (a) {} launch(1); }",
                  "m.cpp op.h op.cu");
    assert_brings("op_v2.cu", "#include \"op.h\"\nvoid launch(int n) {}", "op_v2.cu op.h");
    assert_brings("m.cu", "#include \"demo.h\"\n", "m.cu demo.h");
    assert_brings("m.py", "s = '#include \"op.h\"'", "m.py op.h");
}

TEST(imports_bring_modules_and_packages)
{
    assert_brings("m.py", "import helper",
                  "m.py helper.py pkg/__init__.py pkg/sub/thing.py pkg/inner.py pkg/other.py");
    assert_brings("m.py", "import os, one as two\n", "m.py one.py");
    assert_brings("m.py", "try: import one; import two\n", "m.py one.py two.py");
    assert_brings("m.py", "from . import (\n one as x,  # y\n two,\n)\n", "m.py one.py two.py");
    assert_brings("m.py", "from one import two\nfrom .. import two\n", "m.py one.py");
    assert_brings("m.py", "sys.path.append(join(d, 'lib'))\nimport far", "m.py lib/far.py");
    assert_brings("m.py", "import triton\n# import one\n'''\nimport two\n'''\n", "m.py");
}

TEST(quoted_names_bring_sources)
{
    static const char *const spellings[] = {
        "load(sources=['a.cu', 'src/deep/s.cu'])",
        "os.path.join(os.path.dirname(__file__), 'src', 'deep', 's.cu')",
        "str(Path(__file__).parent / \"src\" / \"deep\" / \"s.cu\")",
        "Path('src') / 'deep/s.cu'",
        "f'{here}/src/deep/s.cu'",
        "here + '/src/deep/s.cu'",
        "D = here / 'src' / 'deep'\nload(D / 's.cu')",
        "open(r'./src/deep/s.cu')",
        "load('/w/src/deep/s.cu')",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_brings("/w/m.py", spellings[i], "m.py src/deep/s.cu");
    assert_brings("m.py", "load('src/t.cu')", "m.py src/t.cu");
    assert_brings("m.py", "load('src/t.cu', extra_include_paths=['x', 'inc'])",
                  "m.py src/t.cu inc/b.h inc/a.h top.h");
    assert_brings("m.py", "load('src/t.cu', flags=[f'-I{here}/inc'])",
                  "m.py src/t.cu inc/b.h inc/a.h top.h");
    assert_brings("m.py", "s = '''\n#include \"top.h\"\n// #include \"op.h\"\n'''", "m.py top.h");
    assert_brings("m.py", "s = \"#include \\\"top.h\\\"\\nint x;\"", "m.py top.h");
    assert_brings("m.py", "print('see k.cu', 'data.json', f'{x}k.cu')  # 'k.cu'", "m.py");
}

TEST(the_entry_gets_a_safe_name_in_its_language)
{
    assert_brings("/w/X_solution.py.txt", "import one", "X_solution.py one.py");
    assert_brings("-my kernel (2).py", "import one", "_my_kernel__2_.py one.py");
    assert_brings("saved", "#include \"top.h\"", "saved.cu top.h");
    assert_brings("one.py.bak", "import two", "one.py.bak.py two.py");
    assert_brings("..", "", "_..py");
}

static struct str read_endless(void *context, const char *path)
{
    return str_of(arena_printf(context, "#include \"%ld.h\"", strtol(path, NULL, 10) + 1));
}

TEST(too_many_files_are_refused)
{
    struct arena arena = {0};
    struct bundle bundle = {0};
    assert_false(neighbours_gather(&arena, &(struct neighbourhood){read_endless, &arena, "m.py"},
                                   str_of("'0.h'"), &bundle));
    assert_int_equal(bundle.len, BUNDLE_MOST_FILES);
    arena_release(&arena);
}

TEST(a_source_of_endless_names_is_refused_not_cut_short)
{
    struct arena arena = {0};
    struct bundle bundle = {0};
    struct buf text = {0};
    for (int i = 0; i < 60000; i++)
        buf_puts(&text, "import os\n");
    buf_puts(&text, "import one\n");
    assert_brings("m.py", text.data, "m.py one.py");
    for (int i = 0; i < 60000; i++)
        buf_printf(&text, "import m%d\n", i);
    assert_false(neighbours_gather(&arena, &(struct neighbourhood){read_file, NULL, "m.py"},
                                   buf_str(&text), &bundle));
    buf_release(&text);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_are_followed_within_the_folder),
        cmocka_unit_test(a_header_brings_its_source_unless_that_is_a_rival),
        cmocka_unit_test(imports_bring_modules_and_packages),
        cmocka_unit_test(quoted_names_bring_sources),
        cmocka_unit_test(the_entry_gets_a_safe_name_in_its_language),
        cmocka_unit_test(too_many_files_are_refused),
        cmocka_unit_test(a_source_of_endless_names_is_refused_not_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
