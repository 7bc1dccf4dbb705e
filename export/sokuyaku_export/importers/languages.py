"""Language codes: checkpoints say German, deu or deu_Latn where users say de."""

from dataclasses import dataclass

from sokuyaku.errors import CheckpointError

# ISO 639-1, then the other spellings. A language that is not here keeps its checkpoint's code.
_SPELLINGS = """
ar ara arb_arab arabic; bg bul bul_cyrl; bn ben ben_beng; ca cat cat_latn; cs ces ces_latn czech
da dan dan_latn danish; de deu deu_latn german; el ell ell_grek; en eng eng_latn english
es spa spa_latn spanish; et est est_latn; fa fas pes_arab; fi fin fin_latn finnish; fr fra fra_latn french
he heb heb_hebr; hi hin hin_deva hindi; hr hrv hrv_latn; hu hun hun_latn; id ind ind_latn
it ita ita_latn italian; ja jap jpn jpn_jpan japanese; ko kor kor_hang korean; lt lit lit_latn
lv lav lvs_latn; ms msa zsm_latn; nb nob nob_latn; nl nld nld_latn dutch; pl pol pol_latn polish
pt por por_latn portuguese; ro ron ron_latn romanian; ru rus rus_cyrl russian; sk slk slk_latn
sl slv slv_latn; sv swe swe_latn swedish; sw swa swh_latn; ta tam tam_taml; th tha tha_thai
tl tgl tgl_latn; tr tur tur_latn turkish; uk ukr ukr_cyrl; ur urd urd_arab; vi vie vie_latn
zh zho zho_hans cmn_hans chinese
"""
_SHORT_CODES = {
    spelling: entry.split()[0] for entry in _SPELLINGS.replace("\n", ";").split(";") for spelling in entry.split()
}


def short_code(code: str) -> str:
    return _SHORT_CODES.get(code.lower(), code.lower())


@dataclass(frozen=True)
class Languages:
    """What the user says of a checkpoint, which overrides what it says of itself."""

    source: str | None
    target: str | None
    prompt: str

    def side(self, flag: str, stated: object) -> list[str]:
        """The codes of the source ("--from") or the target ("--to"). Commas or plus signs join several."""
        codes = (self.source if flag == "--from" else self.target) or stated
        if not isinstance(codes, str) or not codes:
            raise CheckpointError(f"The checkpoint does not name its languages; give them with {flag}.")
        return [short_code(code.strip()) for code in codes.replace("+", ",").split(",")]
