"""The closing sections of a wiki article, which list other works and state no facts."""

_APPENDICES = frozenset(
    heading.strip()
    for heading in """references, external links, see also, further reading, notes, footnotes, sources,
    citations, notes and references, works cited, other websites, related pages, weblinks, einzelnachweise,
    siehe auch, literatur, liens externes, voir aussi, notes et références, références, referencias,
    enlaces externos, véase también, collegamenti esterni, voci correlate, referências, ligações externas,
    ver também, przypisy, linki zewnętrzne, zobacz też, примечания, ссылки, см. также, литература, източници,
    външни препратки, вижте също, бележки, примітки, посилання, 参考文献, 参考资料, 外部链接, 参见, 脚注,
    外部リンク, 関連項目""".split(",")  # noqa: SIM905
)


def is_appendix(heading: str) -> bool:
    return heading.strip().lower() in _APPENDICES
