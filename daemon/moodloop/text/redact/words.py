"""The words around a secret, in lower case, in each language that is rated. Most are regular expressions."""

# A stem counts inside a longer word too, as in PGPASSWORD or Datenbankpasswort.
PASSWORD_STEMS = (
    "pas+(?:wor|owr|wro|wr)[dt]|passwd|pass ?phrase|passcode|kennwort|contrase[nñ]a|mot de passe|palavra-passe"
    "|has[łl][oae]|парол|密[码碼]|口令|パスワード|비밀 ?번호|비번|암호"
)
PASSWORDS = "pwd?|pswd?|psk|senha|mdp|(?:db|store|key|require|ssh|user|root|admin|bind)(?:pass|pw)|(?<=_)pass"
# Also ordinary words, so that they name a password only in front of one.
MAYBE_PASSWORDS = "pass|clave|пасс?|(?<= )p(?=: )"
TOKEN_STEMS = (
    "token|secret|credential|(?:api|access|account|private|licen[sc]e|master|signing|encryption)[ _-]?key|токен"
    "|секрет|密[钥鑰]|秘钥|令牌|トークン|シークレット|토큰|시크릿"
)
KEY_STEMS = "schl[üu]ssel|klucz|ключ|キー|鍵|키"
KEYS = (
    "keys?|auth|sessionid(?==)|bearer|cookie|salt|pat|dsn|licen[sc]e"
    "|(?:protected|encrypted|(?:un)?lock(?:ed| it)) with|cl[ée]|jeton|chave|chiave|llave|segredo|segreto"
)
LOGIN_STEMS = (
    "zugang|anmeld|einlogg|credenc|credenz|identifiant|connecte|inicia sesi|accedi|loguj|logowan|лог[иі]н|доступ"
    "|заход|[账帐][号户]|登[录陆]|ログイン|로그인|계정"
)
LOGINS = "(?:log|sign)(?:ged|ed)?[ -]?(?:in(?:to)?|on)|creds?|authenticate|wi-?fi|vpn"
USERS = (
    "user(?:name)?|account|(?:[a-z]{2,8})?admin|root|benutzer|usu[aá]rio|utilisateur|utente|пользователь|用户名?"
    "|ユーザー|아이디"
)
SEED_PHRASES = (
    "seed|mnemoni|recovery|wallet|backup (?:phrase|words)|semilla|semente|récupération|wiederherstellung|сид|сід"
    "|мнемон|助记词|シード|ニーモニック|리커버리|시드|니모닉"
)
# Followed by a few digits.
CODE_STEMS = (
    "(?:2fa|mfa|sms|auth|access|door|alarm|backup|recovery|security|verification|login|(?:un)?lock|one-time) codes?"
    "|geheimzahl|пин|пін|c[oó]digo de (?:verifica|segur|aces|acces)|验证码|暗証番号|認証コード|인증 ?번호|핀 ?번호"
)
CODES = "pin(?:[ _-]?(?:code|number))?|puk|t?otp|2fa|cv[vc]2?"

# Between the name of a secret and the secret: "the password | for the db | is | now | ..."
OF = (
    "for|of|on|to|in|at|from|that|i|i've|we|they|für|von|vom|zum|zur|de|del|des|du|do|da|di|della|para|pour|per|que|che"
    "|dla|для|от|від|до|к"
)
IS = "is|was|are|should be|will be|ist|lautet|es|est|c'est|é|è|jest|это|це"
STILL = "now|just|still|always|actually|simply|set to|jetzt|ahora|agora|maintenant|ora|teraz|теперь"
AS = "as|is|for|als|ist|como|comme|come|jako|как|як"
THE = "the|my|our|your|das|la|le|a"

# Followed by a number that identifies a person, their phone or their money.
NUMBER_STEMS = (
    "phone|tel[eé][fp]h?on|whatsapp|(?:call|text|ring|reach|sms) (?:me|him|her|us|them)|(?:my|his|her|their) number"
    "|social (?:security|insurance)|national (?:id|insurance)|passport|driver'?s licen|tax (?:id|number|file)"
    "|id number|routing|sort code|account|bank|konto|steuer|ausweis|reisepass|versicherungsn|handy|rufnummer|tarjeta"
    "|cuenta|m[oó]vil|celular|cellulare|pas+aporte?|passeport|cart(?:[ae]\\b|ão)|kart[aey]|sécu|portable|телефон"
    "|паспорт|снилс|карт[аыуие]|сч[её]т|рахун|电话|手机|身份证|卡号|银行|护照|電話|携帯|口座|カード|マイナンバー|전화"
    "|휴대폰|핸드폰|계좌|주민|카드|여권"
)
NUMBERS = (
    "tel|cell|mobile|fax|card|visa|mastercard|amex|acct|iban|bsb|blz|ssn|sin|tin|ein|nino|nhs|aadhaa?r|bsn|dni|nie"
    "|nif|curp|cpf|cnpj|rg|nir|rib|pesel|nip|cont[ao]|compte|инн|іпн"
)

# Words that end a secret which is made of words.
_JOINING = """
a about after again all already also always an and any anymore are as at be because been before being both but by can
could did do does don dont each else even every for from get got has have here how i if in instead into is isn it its
just like me more much must my never no not now of off ok okay on once one only or our out please really should since
so some still than thanks that the their them then there these they this those though to too try under unless until up
use very via was we were what whatever when where which while who why will with within without would yet you your
anywhere everywhere nowhere somewhere something nothing anything aber auch auf aus bei bitte das dem den der die doch
ein eine ich im immer ist jetzt kein leider mit nicht nie noch nur oder schon sehr und von wieder zu al como con de
del demasiado el en es esta la las lo los muy nunca para pero por que se siempre sin su un una y ya ainda com da das e
em mas muito na nao o os sem sempre um uma au avec ce dans des du encore est et le les mais ne pas plus pour sur
toujours trop une ancora che di il ma molto nel non per troppo ale dla jest nadal nie oraz w z za
"""
# What people say of a password, and the things that are named after one.
_ORDINARY = """
absent any auth bad blank bool boolean broken bytes change check clear cleartext correct default different down empty
enough entry error expiry false field file fine flow form free given gone good hard hash hidden identical incorrect
include input int invalid invalide known large leak length login long lost manager mandatory match missing necessary
new nil none null number obsolete ok old omit optional page part plain plaintext policy present private prompt public
random read ready recovery reset right rule rules safe same screen secure sent set short shown simple small stale stdin
str strength string strong text true undefined unique unknown unsafe insecure unset useless valid value weak written
wrong yes apple bcrypt email github gitlab google keychain microsoft oauth scrypt vault abgelaufen falsch gleich
korrekt leer neu richtig sicher schwach corta correcta incorrecta nueva obligatoria segura vacia correta errada fraca
incorreta nova vazia bon faible faux mauvais obligatoire requis vide corretta errata sbagliata scaduta vuota dobre
niepoprawne poprawne puste
"""
JOINING = frozenset(_JOINING.split())
ORDINARY = frozenset(_ORDINARY.split())
