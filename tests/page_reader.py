"""What a written page holds."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]

    def labels(self):
        """For each plot, its texts."""
        images = [base64.b64decode(source.split(",")[1]) for source in self.values("src")]
        return [
            [each.text for each in ElementTree.fromstring(i).iterfind(".//{*}text")] for i in images
        ]

    def plots(self):
        return list(map(" ".join, self.labels()))
