"""Every cure that is offered for a bot's fault, in a league, a check or a grade. The docs list them.

Each holds for its cause wherever that shows. A cause with no sure cure gets none. `{}` stands for a name.
"""

# Limits.
SLOW_MOVE = (
    "Watch the time that each turn gives (time_ms; turn.time_left() in Python), and answer with some in "
    "hand. Load what is slow at start-up. The limit is --move-time."
)
SLOW_START = "Do less before the first message, such as imports and tables. The limit is --start-time."
SLOW_NEW_GAME = 'Answer "start" at once with {"type": "ok"} and its id. The limit is --start-time.'
MEMORY = "Bound the bot's tables and caches. The limit is --memory."
FIXED_HEAP = 'Let the heap follow the limit: in bot.toml, write "{}".'
PROCESSES = "Start fewer processes, and wait for each one to end."
OWN_TURN_ONLY = "Think only on the bot's own turn, and set no timer that sends SIGCONT."
ILLEGAL_MOVE = "Answer with one of legal_moves, spelt exactly."

# The protocol.
SAY_HELLO = (
    'Say {"type": "hello", "protocol": 1, "token": DIAM_TOKEN} first, on a REQ socket connected to '
    "DIAM_ENDPOINT. The limit is --start-time."
)
SAY_HELLO_ON_STDOUT = (
    'Write {"type": "hello", "protocol": 1, "token": DIAM_TOKEN} first, as a line of stdout, and flush it. '
    "The limit is --start-time."
)
USE_STDIO = 'Add transport = "stdio" to bot.toml.'
USE_SOCKET = 'Take transport = "stdio" out of bot.toml: this bot talks through a socket.'
CALL_RUN = "End the file with run(choose), after from diam_protocol import run."
STAY_IN_LOOP = 'Keep answering until "quit" comes.'
RETURN_A_MOVE = "Return one of turn.legal_moves on every path through the function."
STR_NOT_BIN = "Pack keys and text as msgpack str. In Perl, use Data::MessagePack->new->utf8."
ONE_MAP = "Send one msgpack map, in UTF-8."
DEBUG_PRINT = "If it is a debug print, send it to stderr: stdout carries only the messages."
ECHO_ID = "Answer each request once, and echo its id."
REPLY_TYPES = 'Begin with "hello". Then answer "turn" with "move" or "resign", and the others with "ok".'
SEND_TOKEN = "Send the value of the variable DIAM_TOKEN."
RETRY_ON_EINTR = "The arena suspends a bot between its turns. When a receive fails with EINTR, call it again."

# Files.
LINE_ENDS = "Save {} with Unix line ends (LF), not Windows ones (CRLF)."
SAVE_AS_UTF8 = "Save {} as UTF-8. Editors on Windows often choose Windows-1252."
DATA_ENCODING = "Save the file that it reads as UTF-8, or name its encoding where it is opened."
RENAME_MODULE = "Rename {}, and the imports of it: Python has a module of that name already."
LETTER_CASE = "The file is called {}. Spell it so: here capital and small letters differ."
READ_ONLY = "A bot's own folder is read-only. Write to the folder that TMPDIR names."
PASS_FOLDER = (
    'A .py file runs alone, without "{}" beside it: pass the folder instead, with the main file called '
    "bot.py."
)
REPLACE_LINK = "{} is a link, and what it leads to is not copied with the bot. Put the real thing there."
RENAME_LEFT_OUT = "Rename {}: such a name marks a backup, a cache or an output, which is not copied."
OWN_FILES_ONLY = "A bot runs in a copy of its own folder. Put the file there, and use a relative path."
ADD_PACKAGE = "Put {} in the bot's folder, or its package in a requirements.txt there."
NOT_THE_ARENA = "Do without {}: here a bot cannot use the arena, its solver or its built-in bots."
LISTED_PACKAGES = (
    "Do without {}: here a bot imports only its own files, the SDK and any packages that the rules list."
)
MEND_REQUIREMENT = "Check that name and version in requirements.txt."

# Builds and commands.
SLOW_BUILD = "Make the build quicker, or have whoever runs the games raise --build-time."
BUILD_MEMORY = "Compile less at once, or split the largest source file."
BUILD_DISK = "Write less during the build, and use fewer libraries."
MEND_LIBRARIES = (
    "Name each library by a name and version that its registry has and the rules allow, or put its source "
    "in the bot's folder."
)
NO_BUILD_NETWORK = (
    "This build has no network. Name each library in Cargo.toml, go.mod, package.json, pom.xml or "
    "requirements.txt, or put it in the bot's folder."
)
BUILD_PROCESSES = "Run fewer jobs at once."
LIST_IN_NEEDS = 'For the sandbox to show that command, add needs = ["{}"] to bot.toml.'
CHECK_SPELLING = "Check its spelling in bot.toml."
OWN_PROGRAM = 'Write "./{}".'
SPLIT_WORDS = "Give each word of the command its own quotes, with commas between."
NAME_ALONE = "Put its folder on the PATH, and name the command alone."
MAKE_EXECUTABLE = "Run: chmod +x {}"
CHECK_COMMANDS = "Check run and build in bot.toml."

# Code.
NO_BREAKPOINT = "Take breakpoint() out. It works only under diam-arena debug."
NO_KEYBOARD = "Take input() out. A bot has no keyboard: all it needs is in the turn."
END_RECURSION = "Give the recursion a depth limit, and check that each call comes nearer to it."
BAD_ADDRESS = "Look for an index out of range, a bad pointer or an endless recursion."

# What only a step of a check can tell.
ONLY_SHIFTS = "With the reserve used up, only shifts like c2d are legal. Choose from legal_moves."
IGNORE_FIELDS = "Ignore unknown fields, whatever they hold, and accept any reason in `end`."
ANSWER_ALL = 'Answer every message but "turn" and "quit" with {"type": "ok"} and its id.'
BETWEEN_GAMES = 'Answer "end" with "ok" and stay in the loop. The winner is nil after a draw.'
FORGET_LAST_GAME = 'It failed only in a later game. At each "start", forget the last: the seat changes.'
EXIT_ON_QUIT = 'Exit when "quit" comes, without a reply. Let no thread keep the process alive.'
NO_EARLY_RESIGNING = "Resign only when the game is lost. A check needs a move here."
