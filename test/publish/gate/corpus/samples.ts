import { generateKeyPairSync } from 'node:crypto';
import { noise } from '../../../support/fake-secrets.js';
import { base64, hex, json, LOOKS, url } from './values.js';

const WORD = LOOKS['a word and a year'];
const { publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });

/** Values that pass in any file. */
// prettier-ignore
export const PLACEHOLDERS = [
  '', 'changeme', 'CHANGE_ME', 'change-me-in-production', 'password', 'password123', 'secret', 'postgres', 'admin', 'example',
  'your-password-here', 'YOUR_PASSWORD', 'yourPassword', '<password>', '<your password>', '[password]', 'xxxxxxxx', '********',
  'TODO', 'dummy', 'replace_with_real_value', 'mysecretpassword', 'supersecret', 'shop_password', 'dev-only-not-secret', '...',
  '${DB_PASSWORD}', '$DB_PASSWORD', '${DB_PASSWORD:-postgres}', '${DB_PASSWORD:?is required}', '$(cat /run/secrets/db)',
  '{{ vault_db_password }}', '${{ secrets.DB_PASSWORD }}', '<%= ENV.fetch(:db) %>', '%DB_PASSWORD%', '%env(DB_PASSWORD)%',
  '__DB_PASSWORD__', '/run/secrets/db_password', 'op://prod/db/password', 'vault:secret/data/db#password',
  `ENC[AES256_GCM,data:${noise(24)},type:str]`, `{cipher}${hex(64)}`, `encrypted:${noise(60)}`,
];

/** Files that have no secret, and look as if they might. */
// prettier-ignore
export const SAMPLES: Record<string, string | Buffer> = {
  '.env.example': `DB_PASSWORD=${WORD}\nAPI_KEY=${noise(20)}\n`,
  'env.txt': 'HOME=/home/ops\nPWD=/srv/Work/TASK-000001/shop\nOLDPWD=/srv/Work\n',
  '.env.test': `DB_PASSWORD=${WORD}\n`,
  '.env.local': `DB_HOST=localhost\nDB_USER=shop\nDB_PASSWORD=${WORD}\n`,
  '.env.development': `DATABASE_URL=${url('postgres', 'shop', WORD, '127.0.0.1:5432/shop')}\nTOKEN_TTL=3600\nPASSWORD_MIN_LENGTH=12\n`,
  'web/.env': `NEXT_PUBLIC_MAPS_KEY=${noise(32)}\nSTRIPE_PUBLISHABLE_KEY=pk_test_${noise(24)}\nAUTH=disabled\nCACHE_KEY=v2\n`,
  '.npmrc': '//npm.corp.net/:_authToken=${NPM_TOKEN}\nalways-auth=true\n',
  '.netrc': `machine localhost\n  login shop\n  password ${WORD}\n`,
  '.pgpass': `localhost:5432:*:shop:${WORD}\n`,
  'config/database.yml': `development:\n  host: localhost\n  password: ${WORD}\nproduction:\n  host: db.corp.net\n  password: <%= ENV["DB_PASSWORD"] %>\n`,
  'config/credentials.yml.enc': `${noise(200)}--${noise(16)}--${noise(24)}`,
  'config/locales/de.yml': 'de:\n  password: Passwort\n',
  'public/fr.json': json({ password: 'Mot de passe', token: 'Jeton' }),
  'compose.yaml': 'services:\n  db:\n    environment:\n      POSTGRES_USER: shop\n      POSTGRES_PASSWORD: shop\n      POSTGRES_PASSWORD_FILE: /run/secrets/db\n    secrets:\n      - db_password\n',
  'application.properties': `spring.datasource.url=jdbc:postgresql://localhost/shop\nspring.datasource.password=${WORD}\n`,
  'appsettings.Development.json': json({ ConnectionStrings: { Shop: `Server=localhost;User Id=sa;Password=${WORD};` } }),
  'shop/settings.py': `SECRET_KEY = os.environ["SECRET_KEY"]\nPASSWORD = read_password()\nAUTH_PASSWORD_VALIDATORS = []\nprompt = "Password: " + hint\n`,
  'config/auth.php': `<?php return ['password' => env('DB_PASSWORD', ''), 'passwords' => 'users', 'key' => 'id'];`,
  'k8s/app.yaml': 'env:\n  - name: DB_PASSWORD\n    valueFrom:\n      secretKeyRef:\n        name: db\n        key: password\nautomountServiceAccountToken: false\nvolumes:\n  - secret:\n      secretName: app-tls\n',
  'k8s/secret.yaml': `kind: Secret\ndata:\n  username: ${base64('shop')}\n  password: ${base64('changeme')}\n`,
  'k8s/sealed.yaml': `kind: SealedSecret\nspec:\n  encryptedData:\n    password: Ag${noise(500)}\n`,
  'k8s/ca.yaml': `certificate-authority-data: ${base64(`-----BEGIN CERTIFICATE-----\n${noise(400)}\n-----END CERTIFICATE-----\n`)}\n`,
  'chart/values.yaml': 'auth:\n  password: ""\n  existingSecret: shop-db\n  secretKeys:\n    adminPasswordKey: postgres-password\n',
  'chart/templates/secret.yaml': 'kind: Secret\ndata:\n  password: {{ .Values.password | b64enc | quote }}\n',
  'chart/templates/_helpers.tpl': '{{- $password := index .Values.users $name }}\n',
  'k8s/affinity.yaml': 'matchExpressions:\n  - key: topology.k8s.io/e2e-az-name\n',
  'src/form.ts': `const fields = { username: 'username', password: 'current-password' };\nconst DB_PASSWORD = 'db.password';\n`,
  'src/db.py': `connect(host="localhost", user="shop", password="${WORD}")\n`,
  'main.tf': 'resource "aws_db_instance" "shop" {\n  password = var.db_password\n  master_password = random_password.db.result\n}\nvariable "db_password" {\n  description = "The password of the database"\n}\n',
  'group_vars/all.yml': `db_password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  ${hex(80)}\nupdate_password: on_create\n`,
  '.github/workflows/ci.yml': "permissions:\n  id-token: write\nsteps:\n  - with:\n      persist-credentials: false\n      key: npm-${{ hashFiles('package-lock.json') }}\n    secrets: inherit\n",
  'package.json': json({ dependencies: { jsonwebtoken: '^9.0.2', 'generate-password': '1.7.1', '@inquirer/password': 'latest' }, scripts: { 'db:password': 'node scripts/rotate.js' } }),
  'openapi.yaml': `password:\n  type: string\n  example: ${WORD}\n`,
  'tokenizer_config.json': json({ bos_token: '<|begin_of_text|>', pad_token: '[PAD]', unk_token: '<unk>' }),
  'nginx.conf': 'location / {\n  proxy_pass http://app:3000;\n  auth_basic_user_file /etc/nginx/users;\n}\n',
  'scripts/ops.sh': `mongodump -u "$USER" -p "$MONGO_PASSWORD" && mkdir -p backups/today
echo "$TOKEN" | docker login -u ci --password-stdin
docker run -p 27017:27017 mongo --quiet; sqlplus app/$ORACLE_PASSWORD@db; sqlcmd -S localhost -P Winter2026
echo 'root:root' | chpasswd\n`,
  'src/session.py': `client.login("ops", password)\nget(url, auth=("user", "pass"))\nlogin("Sign in", "Welcome")\n`,
  'nagios/resource.cfg': '$USER1$=/usr/lib/nagios/plugins\n',
  'scripts/login.sh': 'read -rs -p "Password: " PASSWORD\nTOKEN=$(curl -s -u "$USER:$PASSWORD" "$URL")\necho "$TOKEN" | docker login --password-stdin\n# Ask for the password again\n',
  'db/schema.sql': 'CREATE TABLE users (\n  password VARCHAR(255) NOT NULL,\n  token TEXT\n);\n',
  'db/001.sql': 'CREATE TABLE users (\n  id serial,\n  password varchar(255),\n  secret bytea\n);\nUPDATE users SET password = crypt(password, salt);\n',
  'src/login.ts': `const password = "hunter2";\nconst token = await getToken();\nconst cacheKey = "${noise(32)}";\n`,
  'test/fixtures/users.yml': `password: ${WORD}\n`,
  'docs/setup.md': `Set \`DB_PASSWORD=${WORD}\`.\n`,
  'jwks.json': json({ keys: [publicKey.export({ format: 'jwk' })] }),
  'public.der': publicKey.export({ format: 'der', type: 'spki' }),
  'keys/public.key': `${noise(44)}\n`,
};
