"""Putting results on the Hugging Face Hub. Only a caller that names the repository gets here."""

from collections.abc import Sequence
from pathlib import Path

from zepo.errors import InputError, ZepoError


def check_repository(repository: str) -> None:
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(repository)
    except ValueError:
        raise InputError(
            f"'{repository}' is not a name for a Hub data set. Write it as OWNER/NAME."
        ) from None


def upload_results(repository: str, files: Sequence[Path], *, private: bool = True) -> None:
    """Add the files to a data set, which is created if need be. Private files never enter a public one."""
    from huggingface_hub import CommitOperationAdd, HfApi

    hub = HfApi()
    try:
        name = hub.create_repo(repository, repo_type="dataset", private=private, exist_ok=True).repo_id
        if private and not hub.dataset_info(name).private:
            raise ZepoError("it exists and is public; make it private, or name another")
        additions = [CommitOperationAdd(file.name, file) for file in files]
        hub.create_commit(name, additions, commit_message="Add results of frm search", repo_type="dataset")
    except Exception as error:  # The client's errors, and those of its transports, share no root.
        cause = " ".join(str(error).split())[:300]
        raise ZepoError(
            f"Could not upload to {repository} ({cause}). The results are kept in {files[0]}. "
            "Uploading needs a token that may write, from `hf auth login` or HF_TOKEN."
        ) from None
