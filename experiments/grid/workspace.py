"""What the stages of one run share: the config, the models, the folder and the results so far."""

import re
from collections.abc import Sequence
from pathlib import Path

from experiments.grid.config import GridConfig, ModelSpec
from experiments.grid.results import GridResults, SearchRecord
from optimizers.search import optimize
from optimizers.settings import SearchSettings
from zepo.choice import ChoiceProblem, Item
from zepo.hashing import fingerprint
from zepo.models.loading import load_model
from zepo.models.model import Model
from zepo.models.served.backend import ServedBackend
from zepo.progress import announce
from zepo.prompts.artifact import PromptArtifact


class Workspace:
    def __init__(self, config: GridConfig, folder: Path) -> None:
        self.config = config
        self.folder = folder
        self.results = GridResults(config=config)
        self._models: dict[ModelSpec, Model] = {}

    def model(self, spec: ModelSpec) -> Model:
        if spec not in self._models:
            self._models[spec] = load_model(
                spec.name, api_key_env=spec.api_key_env, concurrency=spec.concurrency, dtype=spec.dtype
            )
        return self._models[spec]

    def close_models(self, *, keep: Sequence[ModelSpec] = ()) -> None:
        for spec, model in self._models.items():
            if spec not in keep:
                model.close()

    def caveats(self) -> list[str]:
        """What the servers that were used could not do."""
        served = [
            model.backend for model in self._models.values() if isinstance(model.backend, ServedBackend)
        ]
        return [caveat for backend in served for caveat in backend.caveats()]

    def search(
        self,
        problem: ChoiceProblem[Item],
        items: Sequence[Item],
        *,
        task: str | None,
        spec: ModelSpec,
        settings: SearchSettings,
        seed: int,
    ) -> PromptArtifact:
        """Run one search, and keep its study and its artifact in the run's folder."""
        name = ", ".join(part for part in (problem.role, task, spec.name, f"seed {seed}") if part)
        announce(f"Searching: {name}")
        paraphraser = self.config.models.paraphraser
        self.close_models(keep=(spec, paraphraser))
        artifact = optimize(
            problem,
            items,
            model=self.model(spec),
            paraphraser=self.model(paraphraser),
            settings=settings,
            seed=seed,
            storage=self.folder / "studies.db",
            name=name,
        ).artifact

        # Named by its content, so that the results of an earlier run still point at their own file.
        model_name = spec.name.partition("@")[0].rpartition("/")[2]
        stem = file_stem(
            problem.role, task or "", model_name, fingerprint(artifact.model_dump(mode="json"))[:8]
        )
        record = SearchRecord(name=name, file=f"prompts/{stem}.json", artifact=artifact)
        artifact.save(self.folder / record.file)
        self.results.searches.append(record)
        return artifact


def file_stem(*parts: str) -> str:
    return re.sub(r"[^\w]+", "-", " ".join(part[:60] for part in parts).lower()).strip("-")
