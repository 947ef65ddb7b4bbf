import json

from blackbox import ProgramTest


class StencilTest(ProgramTest):
    program = "stencil.js"

    def files(self, template: str, data: object) -> tuple[str, str]:
        return self.write("page.html", template), self.write("data.json", json.dumps(data))

    def render(self, template: str, **data: object) -> str:
        return self.output(*self.files(template, data))

    def test_values(self) -> None:
        page = self.render(
            "茶 {{a.b}}\n {{ c.1 }} {{d}} {{e}}", a={"b": "x"}, c=[1, 2], d=0, e=False
        )
        self.assertEqual(page, "茶 x\n 2 0 false")

    def test_missing_values_and_comments(self) -> None:
        self.assertEqual(self.render("[{{a}}{{a.b}}{{x.y}}{{constructor}}{{! hi }}]", a=None), "[]")

    def test_escaping(self) -> None:
        page = self.render("{{a}} {{a | raw}} {{b}}", a="<&\"'>", b="{{a}}")
        self.assertEqual(page, "&lt;&amp;&quot;&#39;&gt; <&\"'> {{a}}")

    def test_filters(self) -> None:
        template = '{{a | join:" | " | upper}} {{a | length}} {{b | lower}} {{c | upper}}'
        self.assertEqual(self.render(template, a=["x", "y"], b="TEA", c="<"), "X | Y 2 tea &lt;")

    def test_default(self) -> None:
        template = '{{a | default:"n: a"}},{{b | default:"<"}},{{c | default:"x"}}'
        self.assertEqual(self.render(template, b="", c=0), "n: a,&lt;,0")

    def test_truth(self) -> None:
        template = "{{#each all}}{{#if this}}y{{else}}n{{/if}}{{/each}}"
        self.assertEqual(self.render(template, all=[None, False, 0, "", [], "0", {}]), "nnnnnyy")

    def test_loops(self) -> None:
        template = (
            "{{#each a}}{{@index}}{{this}}{{#if @last}}.{{else}},{{/if}}{{else}}none{{/each}}"
        )
        self.assertEqual(self.render(template, a=["x", "y"]), "0x,1y.")
        self.assertEqual(self.render(template, a=[]), "none")
        self.assertEqual(self.render(template), "none")

    def test_scopes(self) -> None:
        template = "{{#each rows}}{{#each cells}}{{n}}{{unit}} {{/each}}{{@first}};{{/each}}"
        rows = [{"n": 1, "cells": [{}, {"n": 2}, {"n": None}]}, {"cells": []}]
        self.assertEqual(self.render(template, rows=rows, n=9, unit="m"), "1m 2m m true;false;")

    def test_includes_are_relative(self) -> None:
        self.write("parts/head.html", "<{{> title.html}}>")
        self.write("parts/title.html", "{{title}}")
        self.assertEqual(self.render("{{> parts/head.html }}", title="Tea"), "<Tea>")

    def test_tree(self) -> None:
        template = "{{n}}({{#each kids}}{{> page.html}}{{/each}})"
        kids = [{"n": 2, "kids": [{"n": 3, "kids": []}]}]
        self.assertEqual(self.render(template, n=1, kids=kids), "1(2(3()))")

    def test_errors_name_the_line(self) -> None:
        for template in (
            "a\n{{b",
            "a\n{{#if b}}\nc",
            "a\n{{/if}}",
            "{{#if b}}\n{{/each}}",
            "{{#if b}}\n{{b | shout}}{{/if}}",
        ):
            self.assertIn("page.html:2:", self.error(1, *self.files(template, {})))

    def test_other_errors(self) -> None:
        self.error(1, *self.files("a{{> page.html}}", {}))
        self.error(1, *self.files("a{{> gone.html}}", {}))
        self.error(1, self.write("page.html", "a"), self.write("data.json", "{"))
