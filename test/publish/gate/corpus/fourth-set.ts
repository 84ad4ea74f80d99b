import { noise } from '../../../support/fake-secrets.js';
import { base64, hex, json, type Kind } from './values.js';

const uuid = [8, 4, 4, 4, 12].map((length) => hex(length, `part ${length}`)).join('-');

/** A fourth set, written once the rules had been fitted to the other three. */
// prettier-ignore
export const FOURTH_SET: Kind[] = [
  ['Azure Pipelines', 'azure-pipelines.yml', (p) => `variables:\n  - name: sqlAdminPassword\n    value: '${p}'\n`],
  ['Jenkins as code', 'jenkins.yaml', (p) => `credentials:\n  - usernamePassword:\n      id: nexus\n      username: ci\n      password: "${p}"\n`],
  ['Keycloak realm', 'realm-export.json', (p) => json({ users: [{ username: 'ops', credentials: [{ type: 'password', value: p }] }] })],
  ['Liquibase', 'liquibase.properties', (p) => `url: jdbc:postgresql://db.corp.net/shop\nliquibase.command.password: ${p}\n`],
  ["PostgreSQL's services", '.pg_service.conf', (p) => `[shop]\nhost=db.corp.net\npassword=${p}\n`],
  ['a PostgreSQL standby', 'postgresql.auto.conf', (p) => `primary_conninfo = 'host=db.corp.net user=replica password=${p} sslmode=require'\n`],
  ["Redis's users", 'users.acl', (p) => `user worker on >${p} ~jobs:* +@all\n`],
  ['mongosh in a script', 'scripts/backup.sh', (p) => `mongodump --host db.corp.net -u backup -p '${p}' --out /backup\n`],
  ['sqlcmd in a script', 'deploy/migrate.ps1', (p) => `sqlcmd -S sql.corp.net -U deploy -P '${p}' -i up.sql\n`],
  ['ldapsearch in a script', 'bin/sync-users.sh', (p) => `ldapsearch -H ldaps://ldap.corp.net -D cn=sync,dc=corp -w '${p}' -b dc=corp\n`],
  ['SQL*Plus in a script', 'jobs/nightly.sh', (p) => `sqlplus -s etl/${p}@ora.corp.net:1521/DW @nightly.sql\n`],
  ['keytool in a script', 'sign.sh', (p) => `jarsigner -keystore release.jks -storepass '${p}' app.jar release\n`],
  ['OpenSSL in a script', 'export.sh', (p) => `openssl pkcs12 -export -in tls.crt -passout 'pass:${p}'\n`],
  ['chpasswd in a Dockerfile', 'Dockerfile', (p) => `FROM debian\nRUN echo 'deploy:${p}' | chpasswd\n`],
  ['a password piped to a login', 'ci/push.sh', (p) => `echo '${p}' | docker login registry.corp.net -u ci --password-stdin\n`],
  ['a CIFS mount', 'etc/fstab', (p) => `//files.corp.net/share /mnt cifs username=ops,password=${p},uid=1000 0 0\n`],
  ['PPP', 'ppp/chap-secrets', (p) => `# client server secret addresses\nbranch * "${p}" *\n`],
  ['rsync', 'rsyncd.secrets', (p) => `backup:${p}\n`],
  ['FreeRADIUS', 'raddb/clients.conf', (p) => `client switch {\n  ipaddr = 10.0.0.2\n  secret = ${p}7\n}\n`],
  ['Cisco IOS', 'switches/core.cfg', (p) => `hostname core\nusername ops privilege 15 password 0 ${p}\n`],
  ['Zabbix', 'zabbix_server.conf', (p) => `DBHost=db.corp.net\nDBPassword=${p}\n`],
  ['Nagios', 'resource.cfg', (p) => `# The database's password\n$USER3$=${p}\n`],
  ['Icinga', 'conf.d/api-users.conf', (p) => `object ApiUser "director" {\n  password = "${p}"\n}\n`],
  ['Filebeat', 'filebeat.yml', (p) => `cloud.auth: "shipper:${p}"\n`],
  ['Splunk', 'local/server.conf', (p) => `[clustering]\npass4SymmKey = ${p}\n`],
  ['OpenTelemetry', 'otel-collector.yaml', () => `exporters:\n  otlp:\n    headers:\n      x-honeycomb-team: ${noise(22, 'team')}\n`],
  ['WildFly', 'standalone.xml', (p) => `<security user-name="shop" password="${p}"/>\n`],
  ['JMX', 'jmxremote.password', (p) => `monitorRole ${p}\ncontrolRole ${p}\n`],
  ['DBeaver', '.dbeaver/data-sources.json', (p) => json({ configuration: { host: 'db.corp.net', user: 'ops', password: p } })],
  ["VS Code's SFTP", '.vscode/sftp.json', (p) => json({ host: 'web.corp.net', username: 'deploy', password: p })],
  ['Bruno', 'api/environments/prod.bru', () => `vars {\n  apiKey: ${noise(32, 'bruno')}\n}\n`],
  ['Bazel', '.bazelrc', () => `build --remote_header=x-buildbuddy-api-key=${noise(20, 'bazel')}\n`],
  ['Nx Cloud', 'nx.json', () => json({ nxCloudAccessToken: base64(`${uuid}|read-write`) })],
  ['Codecov', 'codecov.yml', () => `codecov:\n  token: ${uuid}\n`],
  ['a Solana wallet', 'deploy-keypair.json', () => JSON.stringify([...Buffer.from(hex(128), 'hex')])],
  ['Salesforce', 'sfdx-auth.txt', () => `force://PlatformCLI::5Aep861${noise(80, 'sf')}@corp.my.salesforce.com\n`],
  ['Python requests', 'sync/jira.py', (p) => `requests.get("https://jira.corp.net/rest", auth=("ops", "${p}"))\n`],
  ['smtplib', 'notify.py', (p) => `server = smtplib.SMTP("mail.corp.net")\nserver.login("ops@corp.net", "${p}")\n`],
  ['Sequelize in code', 'src/db.js', (p) => `new Sequelize('shop', 'shop_rw', '${p}', { host: 'db.corp.net' });\n`],
  ['mysqli in code', 'includes/db.php', (p) => `<?php\n$link = mysqli_connect('db.corp.net', 'shop', '${p}', 'shop');\n`],
];
