// Sends mail in each way that the services' Node SDKs offer. Each recipient's name says which way.
const assert = require('assert');

const [from, subject, text] = ['shop@example.com', 'Reçu', 'Open https://shop.example/in?token=a1&b=2'];
const at = (name) => `${name}@example.com`;
const both = (name) => [at(`${name}.1`), at(`${name}.2`)];
const copies = (name) => ({ to: `Ann <${at(name)}>`, cc: at(`${name}.cc`), bcc: at(`${name}.bcc`) });
const raw = (name) => Buffer.from(`To: ${at(name)}\r\nSubject: =?utf-8?q?Re=C3=A7u?=\r\n\r\n${text}`);
const amazon = { region: 'us-east-2', maxAttempts: 1, credentials: { accessKeyId: 'made', secretAccessKey: 'up' } };
const Message = { Subject: { Data: subject }, Body: { Text: { Data: text } } };
const destination = (name) => ({
  ToAddresses: [at(name), ...both(name)],
  CcAddresses: [at(`${name}.cc`)],
  BccAddresses: [at(`${name}.bcc`)],
});

const sends = {
  async resend() {
    const { emails, batch } = new (require('resend').Resend)('re_made_up');
    const once = () => emails.send({ from, subject, text, ...copies('resend') }, { idempotencyKey: 'once' });
    assert.equal((await once()).data.id, (await once()).data.id);
    assert.equal((await batch.send(both('resend').map((to) => ({ from, to, subject, text })))).data.data.length, 2);
    await emails.send({ to: at('resend.template'), template: { id: 'receipt', variables: { text } } });
  },
  async sendgrid() {
    const client = require('@sendgrid/mail');
    client.setApiKey('SG.made-up');
    assert.equal((await client.send({ from, subject, text, ...copies('sendgrid') }))[0].statusCode, 202);
    await client.sendMultiple({ from, to: both('sendgrid'), subject: '{{it}}', text, substitutions: { it: subject } });
    await client.send({ from, to: at('sendgrid.template'), templateId: 'd-receipt', dynamicTemplateData: { text } });
  },
  async postmark() {
    const client = new (require('postmark').ServerClient)('made-up');
    const [mail, { to, cc, bcc }] = [{ From: from, Subject: subject, TextBody: text }, copies('postmark')];
    assert((await client.sendEmail({ ...mail, To: to, Cc: cc, Bcc: bcc })).MessageID);
    assert.equal((await client.sendEmailBatch(both('postmark').map((To) => ({ ...mail, To })))).length, 2);
    await client.sendEmailWithTemplate({ From: from, To: at('postmark.template'), TemplateId: 7, TemplateModel: { text } });
  },
  async mailgun() {
    const { messages } = new (require('mailgun.js'))(FormData).client({ username: 'api', key: 'made-up' });
    assert((await messages.create('example.com', { from, subject, text, ...copies('mailgun') })).id);
    await messages.create('example.com', { from, subject, text, to: both('mailgun') });
    await messages.create('example.com', { from, to: at('mailgun.template'), template: 'receipt', 'v:text': text });
    await messages.create('example.com', { to: at('mailgun.raw'), message: raw('other') });
  },
  async brevo() {
    const client = new (require('@getbrevo/brevo').BrevoClient)({ apiKey: 'made-up' }).transactionalEmails;
    const [mail, list] = [{ sender: { email: from }, subject, textContent: text }, (name) => [{ email: at(name) }]];
    const one = { ...mail, to: list('brevo'), cc: list('brevo.cc'), bcc: list('brevo.bcc') };
    assert((await client.sendTransacEmail(one)).messageId);
    await client.sendTransacEmail({ ...mail, messageVersions: [{ to: list('brevo.1') }, { to: list('brevo.2') }] });
    await client.sendTransacEmail({ to: list('brevo.template'), templateId: 7, params: { text } });
  },
  async ses() {
    const client = new (require('@aws-sdk/client-ses').SES)(amazon);
    assert((await client.sendEmail({ Source: from, Destination: destination('ses'), Message })).MessageId);
    await client.sendRawEmail({ RawMessage: { Data: raw('ses.raw') } });
    const template = { Template: 'receipt', TemplateData: JSON.stringify({ text }) };
    await client.sendTemplatedEmail({ Source: from, Destination: { ToAddresses: [at('ses.template')] }, ...template });
  },
  async sesv2() {
    const client = new (require('@aws-sdk/client-sesv2').SESv2)(amazon);
    assert((await client.sendEmail({ Destination: destination('sesv2'), Content: { Simple: Message } })).MessageId);
    await client.sendEmail({ Content: { Raw: { Data: raw('sesv2.raw') } } });
    await client.sendBulkEmail({
      DefaultContent: { Template: { TemplateName: 'receipt', TemplateData: JSON.stringify({ text }) } },
      BulkEmailEntries: [{ Destination: { ToAddresses: [at('sesv2.template')] } }],
    });
  },
};

(async () => {
  const said = {};
  for (const [name, send] of Object.entries(sends)) {
    said[name] = await send().then(() => 'sent', (error) => `${error.name}: ${error.message}`);
  }
  console.log(JSON.stringify(said));
})();
