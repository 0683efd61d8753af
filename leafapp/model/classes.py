"""What a model says about each of its classes."""

from pydantic import Field

from leafapp.records import Record


class ClassInfo(Record):
    label: str  # the class's folder name
    local_name: str = ""  # shown in every language
    names: dict[str, str] = Field(default_factory=dict)  # common names by language
    latin: str = ""  # as shown
    species: str = ""  # its Latin name in the vocabulary, if it is there
    note: str = ""
    poisonous: bool = False
    edible_cooked: bool = False  # of a poisonous class, such as cassava
    tested_elsewhere: bool = False  # on photos from a photographer or site that had not trained it

    def name(self, language: str) -> str:
        return self.local_name or self.names.get(language) or self.label

    def other_names(self, language: str) -> list[str]:
        names = dict.fromkeys([*self.names.values(), self.latin or self.label])
        return [name for name in names if name != self.name(language)]

    @property
    def poison_mark(self) -> str | None:
        """The key of its message."""
        if not self.poisonous:
            return None
        return "answer.poisonous_raw" if self.edible_cooked else "answer.poisonous"
