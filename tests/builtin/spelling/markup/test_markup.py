"""Each markup finds all the prose, which has `recieve`, and no code, which has `adress`."""

import ast
import json
import re
from pathlib import Path

import docutils.core
import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer import testing
from rescorer.plugin_api import OPAQUE, markup_named
from rescorer.plugins.registry import registry

pytestmark = pytest.mark.usefixtures("en")

C_COMMENTS = """
/* é We recieve the data.
 * Then we recieve more.
 *
 *     adress = adress + 1
 *
 * @param adress where to recieve the data
 * @returns {adress} the data that we recieve
 * @see adress
 * See {@link adress} and `adress` to recieve it.
 * @example
 * the adress of it
 */
// We recieve the data,
// and recieve it again.
// adress = get(adress);
// if (adress) {
"""
RST = """
We recieve the data
=====================

Set ``adress`` or :func:`adress` to recieve *all we recieve*, see `how to recieve <adress>`_.
Use adress_, `adress`, |adress| and :ref:`what we recieve <adress>`::

    the adress

.. _adress: https://example.org/adress
.. |adress| replace:: a

.. code-block:: jinja

    {% block adress %} the adress

.. toctree::

    adress

.. note:: We recieve the data,
   and recieve more.

   .. unknown:: the adress

      the adress

.. function:: adress(adress)
   :module: adress

   Call this to recieve the data.

   :param adress: where to recieve the data
   :rtype: adress

.. the adress in a comment

>>> the adress

+------------+
| the adress |
+------------+

===== ==========
a     b
===== ==========
a     the adress
===== ==========

- We recieve a list.

a term
    We recieve a definition.
"""
PYTHON = '''#!/usr/bin/env python
"""We recieve the data: é.

Call ``adress`` to recieve it::

    the adress

>>> the adress
the adress

```
the adress
```
"""
import adress  # noqa: adress
# We recieve the data.
# adress = adress + 1

def adress(cls, text="the adress"):
    r"""Use this to recieve the data.

    Args:
        adress (str): Where to recieve the data.
    """
    f"""the adress"""
    """the adress"""
    return cls(f"the adress {text}")  # Then we recieve it.

class Short:
    'the adress'
'''
LATEX = r"""
\documentclass{adress}\newcommand{\adress}{the adress of the adress}
\begin{document}
\section[adress]{How to recieve data}\label{adress}
The ``first'' way to recieve it is \emph{to recieve} $the adress$ from \cite[adress]{adress}.
% the adress
Use \texttt{adress}, \verb|the adress|, \url{the adress} or \mine{adress}.\footnote{We recieve it.}
\begin{lstlisting}
the adress { $
\end{lstlisting}
\begin{align} the adress \end{align}
\begin{mine}{adress}[adress]
\item We recieve the data. \answer{This is how we recieve the data.}
\end{mine}
\end{document}
"""
HTML = """<!DOCTYPE html><title>We recieve the data</title><style>the adress</style>
<p class="the adress">é &amp; we recieve <b>the</b> <code>the adress</code>.<br>We recieve it.
<img src="adress" alt="How we recieve the data"><!-- the adress --><script>the adress</script>
<pre><pre>a</pre>the adress</pre><div translate="no"><div>a</div>the adress</div>
<p>{% if a > adress %}We recieve {{ the adress }} here.{% endif %}</p>
"""
SAMPLES = {
    "a.rst": RST,
    "a.py": PYTHON,
    "a.tex": LATEX,
    "a.html": HTML,
    "a.md": "We recieve {{ the adress }} `adress`.\n\n::: adress\n\n<p>We recieve it.</p>\n",
    "a.js": C_COMMENTS + "const adress = `// the adress`, b = /[/*] the adress/\n",
    "a.ts": C_COMMENTS + 'const adress: string = "// the adress"\n',
    "a.tsx": C_COMMENTS + "const a = <p>// the adress</p>\n",
    "a.go": C_COMMENTS + "//go:build adress\npackage adress\nvar a = `// the adress`\n",
    "a.c": C_COMMENTS + 'char *adress = "/* the adress */";\n',
    "a.hpp": C_COMMENTS + 'auto adress = R"(// the adress)";\n',
    "A.java": C_COMMENTS + 'class A { String adress = "// the adress"; }\n',
    "a.rs": "/// We recieve it.\n///\n/// ```\n/// the adress\n/// ```\n"
    'const A: &str = r#"// the adress"#;\n',
    "a.sh": '# We recieve the data.\necho "# the adress" ${#adress} <<END\n# the adress\nEND\n',
    "run": "#!/usr/bin/env bash\n# We recieve the data.\necho the adress\n",
}


# In these, the code is not where a parser alone would put it.
TRAPS = [
    ("a.c", "// We recieve it.\nint a; // a{3,5} -> a a a a? a?\n"),
    ("a.asc", "-----BEGIN PGP SIGNED MESSAGE-----\n\nWe send it to the adress of the user.\n"),
    ("a.html", "<img alt='the adress'><p translate=no>the adress<p>We recieve it."),
    ("a.html", '<meta translate="no"><![x[ a ]]><p><code>the adress</p><p>We recieve it.'),
    ("a.go", "// We recieve it.\n\n// Output: the adress\n// the adress\n"),
    (
        "a.go",
        '// We recieve it.\npackage a\n// struct the adress\n// long long adress\nimport "C"\n',
    ),
    ("a.go", "// Adress tells how we recieve it.\nfunc Adress() {}\n"),
    (
        "a.c",
        '#define S "a /* the adress */ b"\n/// We recieve it.\n/// \\code{.c}\n/// the adress\n',
    ),
    ("a.js", "/* globals adress, b */\n/** @param {a} o - We recieve {@link b} */\n"),
    ("A.java", "/** Use {@code <pre>} here.\n * We recieve it. */\n"),
    ("a.rs", "/// ```\n#[doc = a]\n/// the adress\n/// ```\n/// We recieve it.\nfn a() {}\n"),
    (
        "a.rst",
        "The adress\n==========\n\nWe recieve `the adress`_.\n\n.. note::\n   :name: adress\n",
    ),
    ("a.md", "# The adress\n\nWe recieve [it](#the-adress) <script>the adress</script>.\n"),
    (
        "a.md",
        "{% highlight c %}\na\n\nthe adress\n{% endhighlight %}\n\n{{ a }} will recieve it.\n",
    ),
    ("a.md", "!!! note\n\n    We recieve it.\n\n        the adress\n\nText.\n\n    the adress\n"),
    ("a.md", "```{note}\nWe recieve it.\n```\n\n::: tip\nWe recieve it.\n:::\n"),
    (
        "a.md",
        "Avoid typos: off by one.\n\n```\nrescorer: ignore-start\n```\n\nWe recieve it.\n",
    ),
    ("a.txt", "We recieve it::\n\n    import adress\n\nThen we recieve more.\n"),
    ("a.tex", "\\begin{pycode}the adress\\end{pycode} {\\ttfamily adress} We recieve it. \\verb\n"),
    ("a.tex", "\\lstinline[a=b]|the adress| \\lstinline{$a} \\href{a%20b}{c}\n\nWe recieve it.\n"),
    ("a.tex", "% \\begin{comment}\n\\newcommand{\\be}{\\begin{equation}}\n\nWe recieve it.\n"),
]


@pytest.mark.parametrize(("name", "text"), TRAPS)
def test_code_that_looks_like_prose(cli, name, text):
    Path(name).write_text(text)
    cli("check", "--fix", "--threshold", 0.5, name, status=None)
    assert Path(name).read_text() == text.replace("recieve", "receive")


def test_a_file_that_defeats_its_parser_does_not_stop_the_others(cli):
    Path("deep.py").write_text("".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + "'a'")
    Path("deep.tex").write_text("{word " * 5_000)
    Path("ok.md").write_text("Take teh bus.")
    Path("rescorer.toml").touch()
    assert cli("check", "ok.md", status=1).out == (result := cli("check", ".", status=2)).out
    assert result.err.count("nested too deeply") == 2


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_fix_changes_all_the_prose_and_nothing_else(cli, name, end, start):
    text = start * (name != "run") + SAMPLES[name].replace("\n", end)
    Path(name).write_bytes(text.encode())
    left = cli("check", "--fix", "--threshold", 0.5, name, status=None).out
    assert "recieve" not in left
    assert Path(name).read_bytes().decode() == text.replace("recieve", "receive")


def test_a_walk_takes_every_markup(cli):
    for name, text in SAMPLES.items():
        Path(name).write_text(text)
    found = {line.partition(":")[0] for line in cli("check", ".", status=1).out.splitlines()}
    assert found == SAMPLES.keys()


def test_python_keeps_its_syntax_tree_whatever_is_fixed(cli):
    def code():
        tree = ast.parse(Path("a.py").read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
                node.body = node.body[ast.get_docstring(node) is not None :]
        return ast.dump(tree)

    Path("a.py").write_text(PYTHON + "def f():\n    'It dont work'\n")
    before = code()
    cli("check", "--fix", "--threshold", 0.001, "a.py")
    assert code() == before and "recieve" not in Path("a.py").read_text()


def test_a_title_never_outgrows_its_underline(cli):
    Path("a.rst").write_text(text := "The instalation guide\n=====================\n\nText.\n")
    assert "installation" in cli("check", "--fix", "a.rst", status=1).out
    assert Path("a.rst").read_text() == text
    docutils.core.publish_doctree(text, settings_overrides={"halt_level": 1})


@pytest.mark.parametrize("escaped", [False, True])
def test_a_notebook_stays_valid_and_keeps_its_other_bytes(cli, escaped):
    v4 = nbformat.v4
    cells = [
        v4.new_markdown_cell('# 🙂 é\n\nWe "recieve" `adress`.\nThen we\trecieve it.'),
        v4.new_code_cell('# We recieve it.\nadress = "the adress"'),
        v4.new_code_cell("%%sql\n# the adress"),
        v4.new_raw_cell("the adress"),
    ]
    cells[1].outputs = [v4.new_output("stream", text="the adress")]
    text = nbformat.writes(v4.new_notebook(cells=cells))
    text = json.dumps(nbformat.reads(text, 4)) if escaped else text
    Path("a.ipynb").write_text(text)
    [in_raw_cell] = cli("check", "--fix", "--threshold", 0.5, ".", status=1).out.splitlines()
    assert '"adress"' in in_raw_cell
    assert Path("a.ipynb").read_text() == text.replace("recieve", "receive")
    nbformat.validate(nbformat.read("a.ipynb", 4))


@pytest.mark.parametrize("text", ['{"cells": [\n{', "[]", '{"worksheets": []}', '{"cells": [1]}'])
def test_a_broken_notebook_does_not_stop_the_others(cli, text):
    Path("a.ipynb").write_text(text)
    Path("b.md").write_text("Take teh bus.")
    result = cli("check", ".", status=2)
    assert "a.ipynb: not a notebook" in result.err and result.out.startswith("b.md")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("markdown", "Pass the `a` the value."),
        ("rst", "Pass the :class:`a` the value."),
        ("latex", "Pass the $a$ the value."),
        ("html", "Pass the <code>a</code> the value."),
    ],
)
def test_inline_code_stands_between_its_neighbours(markup, text):
    assert [p.text for p in markup_named(markup).passages(text)] == [
        f"Pass the {OPAQUE} the value."
    ]
    assert rescorer.check(text, markup=markup) == []


@pytest.mark.parametrize("name", registry().entries("markup"))
def test_the_contract(name):
    testing.check_markup(name)


PARTS = re.findall(r"\s+|\w+|\W", "".join(SAMPLES.values()))


@pytest.mark.parametrize("name", ["rst", "latex", "html", "python", "javascript"])
@given(st.lists(st.sampled_from(sorted({*PARTS, "\0", "\ud800", "\r"})), max_size=40).map("".join))
def test_any_text_can_be_checked(name, text):
    for finding in rescorer.check(text, markup=name, strict=True):
        assert text[finding.start : finding.end] == finding.original
