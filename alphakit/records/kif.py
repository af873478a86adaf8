"""Read the main lines of shogi games in KIF, by translating their moves to CSA statements."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator

from alphakit.records.csa import read_statements
from alphakit.records.notated import NotatedGame, import_optional_module
from alphakit.records.problems import ILLEGAL_MOVE, MOVE_NUMBER_MISMATCH

# The squares of White's pieces that each handicap removes.
HANDICAPS = {
    "平手": "",
    "香落": "11",
    "右香落": "91",
    "両香落": "11 91",
    "角落": "22",
    "飛車落": "82",
    "飛香落": "82 11",
    "二枚落": "82 22",
    "三枚落": "82 22 11",
    "四枚落": "82 22 11 91",
    "五枚落": "82 22 11 91 81",
    "左五枚落": "82 22 11 91 21",
    "六枚落": "82 22 11 91 81 21",
    "八枚落": "82 22 11 91 81 21 71 31",
    "十枚落": "82 22 11 91 81 21 71 31 61 41",
}
# The CSA name of each piece, and of the piece that it promotes to.
PIECES = {
    "歩": ("FU", "TO"),
    "香": ("KY", "NY"),
    "桂": ("KE", "NK"),
    "銀": ("GI", "NG"),
    "角": ("KA", "UM"),
    "飛": ("HI", "RY"),
} | {
    symbol: (name, "")
    for symbols, name in zip(
        ("金", "玉 王", "と", "杏 成香", "圭 成桂", "全 成銀", "馬", "龍 竜"),
        ("KI", "OU", "TO", "NY", "NK", "NG", "UM", "RY"),
        strict=True,
    )
    for symbol in symbols.split()
}
RESULTS_FOR_MOVER = (
    dict.fromkeys(("投了", "詰み", "切れ負け", "時間切れ", "Time-up", "反則負け", "不戦敗"), -1.0)
    | dict.fromkeys(("反則勝ち", "入玉勝ち", "宣言勝ち", "不戦勝"), 1.0)
    | dict.fromkeys(("千日手", "持将棋"), 0.0)
    | dict.fromkeys(("中断", "封じ手", "不詰"), math.nan)
)

# These patterns match lines in NFKC, where digits, spaces and punctuation are ASCII.
_RANK_DIGITS = str.maketrans("一二三四五六七八九", "123456789")
_MOVE = re.compile(
    r"(?P<number>[0-9]{1,5}?)\s*+[▲△☗☖]?\s*+(?:(?P<target>[1-9][1-9一二三四五六七八九])同?|同)\s*"
    rf"(?P<piece>{'|'.join(PIECES)})[左右直上引寄行]*(?P<modifier>不成|生|成|打)?\s*(?:\((?P<origin>[0-9]{{2}})\))?"
)
_NUMBERED_LINE = re.compile(r"(?P<number>[0-9]{1,5})\s++(?![\s0-9]*+$)[▲△☗☖]?(?P<text>.*)")
_SUMMARY = re.compile(r"まで、?(?:([0-9]{1,5})手)?")
_PLAYER_NAME = re.compile(r"([先下後上])手\s*:(.*)")
_WINNER = re.compile(r"([先下後上])手の(?:反則|入玉|宣言|切れ|時間切れ)?(勝ち|負け)")
# A header that follows a truncated line, other than a comment, without a line end.
_JOINED_HEADER = re.compile(r"((?<![^\r\n])[^*#&\r\n][^\r\n]*?)(?=手合割:)")
_HEADER = re.compile(r"手合割\s*:|手数-|[先下後上]手(?:の持駒)?\s*:|\+-{27}\+")
# Where a game, and so another encoding, may start in a file that was joined from several.
_HEADER_BYTES = re.compile(
    b"(?=#KIF|# ----|\xef\xbb\xbf|%b)"
    % b"|".join(
        re.escape(key.encode(codec)) for key in ("開始日時", "手合割") for codec in ("utf_8", "cp932")
    )
)


def _split_games(text: str) -> Iterator[list[str]]:
    """Yield the lines of each game, without its variations."""
    lines: list[str] = []
    has_moves = in_variation = starts_variation = False
    text = unicodedata.normalize("NFKC", text)
    for line in re.split(r"[\r\n\ufeff]", _JOINED_HEADER.sub("\\1\n", text)):
        if (line := line.strip()).startswith("*") and not in_variation:
            lines.append(line)
        elif line and line[0] not in "*#&":
            numbered = _MOVE.match(line) or _NUMBERED_LINE.match(line)
            if line.startswith("変化"):
                in_variation = starts_variation = True
            elif starts_variation and (numbered or line.startswith("手数-")):
                starts_variation = not numbered
            else:
                is_first_move = bool(numbered and int(numbered["number"]) == 1)
                repeats_header = line.startswith(("手合割", "手数-")) and any(
                    previous_line.startswith(line[:3]) for previous_line in lines
                )
                if repeats_header or (has_moves and (is_first_move or _HEADER.match(line))):
                    yield lines
                    lines, has_moves, in_variation, starts_variation = [], False, False, False
                has_moves |= bool(numbered)
                if not in_variation:
                    lines.append(line)
    yield lines


def _translate_move(move: re.Match[str], previous_target: str) -> str:
    """Return the CSA statement without its sign. It is invalid if `move` is incomplete."""
    origin = "00" if move["modifier"] == "打" else move["origin"] or ""
    target = move["target"].translate(_RANK_DIGITS) if move["target"] else previous_target
    return origin + target + PIECES[move["piece"]][move["modifier"] == "成"]


def _read_game(lines: list[str]) -> NotatedGame:
    if any(line.startswith("+---") for line in lines):
        return NotatedGame(problem="starts from a drawn position")
    handicap = next((line.partition(":")[2].strip() for line in lines if line.startswith("手合割")), "")
    if (removed_squares := HANDICAPS.get(handicap.removesuffix("ち") or "平手")) is None:
        return NotatedGame(problem="unknown handicap")
    mover, moves, result, problem, has_ended = int(bool(removed_squares)), list[str](), math.nan, None, False
    setup = [f"PI{removed_squares}", "+-"[mover]]
    names, comments = ["", ""], []
    for line in lines:
        if line.startswith("*"):
            comments.append((len(moves), line[1:] + "\n"))
        elif name := _PLAYER_NAME.match(line):
            names[name[1] in "後上"] = name[2]
        elif summary := _SUMMARY.match(line):
            if int(summary[1] or 0) > len(moves) + 1:  # Some programs count the ending as a move.
                problem = MOVE_NUMBER_MISMATCH
            elif winner := _WINNER.search(line):
                result = 1.0 if (winner[1] in "先下") == (winner[2] == "勝ち") else -1.0
            elif "千日手" in line or "持将棋" in line:
                result = 0.0
            has_ended = True
        elif move := _MOVE.match(line):
            if has_ended or int(move["number"]) != len(moves) + 1:
                problem = MOVE_NUMBER_MISMATCH
            else:
                moves.append("+-"[mover] + _translate_move(move, moves[-1][3:5] if moves else ""))
                mover = 1 - mover
        elif (numbered := _NUMBERED_LINE.match(line)) and not has_ended:
            ending = next((word for word in RESULTS_FOR_MOVER if numbered["text"].startswith(word)), None)
            if ending is None:
                problem = ILLEGAL_MOVE
            elif int(numbered["number"]) > len(moves) + 1:
                problem = MOVE_NUMBER_MISMATCH
            else:
                result, has_ended = RESULTS_FOR_MOVER[ending] * (1 - 2 * mover) + 0.0, True
        if problem:
            break
    game = read_statements(setup + moves)
    game.result, game.problem = result, game.problem or problem
    game.players, game.comments = (names[0], names[1]), comments
    return game


def _decode_text(content: bytes) -> str | None:
    """KIF is saved as Shift JIS or UTF-8, under either of its extensions."""
    charsets = import_optional_module("charset_normalizer", "reading KIF")
    match = charsets.from_bytes(content, cp_isolation=["utf_8", "cp932", "utf_16"], threshold=math.inf).best()
    return None if match is None else str(match)


def read_kif(content: bytes) -> Iterator[NotatedGame]:
    """Games are decoded separately, so that an invalid byte in one does not affect the others."""
    texts = [_decode_text(part) for part in _HEADER_BYTES.split(content) if part] or [""]
    for is_invalid, group in itertools.groupby(texts, lambda text: text is None):
        if is_invalid:
            yield from (NotatedGame(problem="neither Shift JIS nor UTF-8 text") for _ in group)
        else:
            yield from map(_read_game, _split_games("".join(filter(None, group))))
